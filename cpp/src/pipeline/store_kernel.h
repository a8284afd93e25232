#pragma once

#include <cstddef>

#include "runtime/dispatch.h"

namespace basilar {

// to[rows[lane] * row_stride + n] = from[n * from_stride + lane], for each lane that has a row.
struct StoreJob {
  const float* from;  // aligned
  std::ptrdiff_t from_stride;
  int samples;
  int lanes;        // a multiple of kLanes
  const int* rows;  // -1 for none
  float* to;
  std::ptrdiff_t row_stride;
};

template <Isa>
void store_rows(const StoreJob& job);

// The same in whole cache lines that bypass the caches, and so need not be read from memory first.
// `samples` is a multiple of kLanes. Each lane's last kLanes samples are left in `held`, and are
// not all written until the next call, which then `continues`.
template <Isa>
void stream_rows(const StoreJob& job, float* held, bool continues);

}  // namespace basilar
