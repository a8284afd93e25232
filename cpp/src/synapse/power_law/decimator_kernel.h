#pragma once

#include <cstddef>

#include "runtime/dispatch.h"

namespace basilar {

// to[step][lane] = the sum over t of taps[t][lane] * from[step * spacing + t][lane].
struct DecimationJob {
  const float* from;
  float* to;
  std::ptrdiff_t stride, to_stride;
  const float* taps;  // in rows of padded(channels)
  int tap_count;
  int spacing;
  int channels;
  int steps;
};

template <Isa>
void decimate(const DecimationJob& job);

}  // namespace basilar
