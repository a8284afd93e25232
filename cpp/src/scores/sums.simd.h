// For *.simd.cpp files.
#pragma once

#include "runtime/simd.h"

namespace basilar::kates {
namespace {

// Long sums are kept in float64, and added to block by block.
BASILAR_INLINE void add_to(double* sums, Vec part) {
  alignas(64) float values[kWidth];
  store(values, part);
  for (int i = 0; i < kWidth; ++i) sums[i] += values[i];
}

}  // namespace
}  // namespace basilar::kates
