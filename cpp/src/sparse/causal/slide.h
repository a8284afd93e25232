#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace basilar::sparse {

// Drops the first `count` values, and fills the end with zeros.
inline void slide(std::span<float> values, std::size_t count) {
  std::fill(std::shift_left(values.begin(), values.end(), count), values.end(), 0.f);
}

}  // namespace basilar::sparse
