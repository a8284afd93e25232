#pragma once

#include <cstdint>

#include "runtime/dispatch.h"

namespace basilar {

struct SampleMeasure {
  float peak;     // the largest magnitude; not finite if any sample is not
  double energy;  // the sum of squares, to about six digits
};

template <Isa>
SampleMeasure measure_samples(const float* samples, std::int64_t count);

}  // namespace basilar
