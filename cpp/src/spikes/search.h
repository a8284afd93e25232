#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.h"

namespace basilar {

// Searches that overlap their waits for memory.
inline constexpr int kSearchesTogether = 8;

// For `count` searches, each in a lane of ascending sums in rows of kLanes, finds the last of
// `rows` rows whose sum is below the target, or else row 0. `found` has room for whole sets of
// kSearchesTogether.
template <class SumsOf, class TargetOf>
void find_rows(int count, int rows, SumsOf sums_of, TargetOf target_of, int* found) {
  for (int done = 0; done < count; done += kSearchesTogether) {
    // Sums are not negative, so their bits compare as they do, and integers need no branch.
    const double *start[kSearchesTogether], *row[kSearchesTogether];
    std::int64_t target[kSearchesTogether];
    for (int i = 0; i < kSearchesTogether; ++i) {
      const int search = done + i < count ? done + i : count - 1;
      row[i] = start[i] = sums_of(search);
      target[i] = std::bit_cast<std::int64_t>(target_of(search));
    }
    for (int length = rows; length > 1; length -= length / 2) {
      const std::ptrdiff_t step = length / 2 * kLanes;
      for (int i = 0; i < kSearchesTogether; ++i) {
        const double* above = row[i] + step;
        row[i] = std::bit_cast<std::int64_t>(*above) < target[i] ? above : row[i];
      }
    }
    for (int i = 0; i < kSearchesTogether; ++i) {
      found[done + i] = static_cast<int>(static_cast<std::size_t>(row[i] - start[i]) / kLanes);
    }
  }
}

}  // namespace basilar
