#pragma once

#include <cstddef>

#include "runtime/dispatch.h"

namespace basilar {

// to[c * to_stride + r] = from[r * from_stride + c]. Nothing needs to be aligned.
struct Transposition {
  const float* from;
  std::ptrdiff_t from_stride;
  float* to;
  std::ptrdiff_t to_stride;
  int rows;
  int columns;
  bool padded;  // each row of `from` may be read up to a multiple of kLanes
};

template <Isa>
void transpose(const Transposition& job);

}  // namespace basilar
