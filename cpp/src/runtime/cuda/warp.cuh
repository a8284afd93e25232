// What the lanes of a warp do together. All 32 must make each call.
#pragma once

#include "runtime/cuda/span.h"

namespace basilar::cuda {

inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

template <class T>
struct LaneArray {
  T values[kWarp];

  __device__ T& operator[](int index) {
    BASILAR_CHECK_INDEX(index, kWarp);
    return values[index];
  }
};

// `Space` is the shared memory that the warp has to itself.
template <class Space>
struct BasicWarp {
  std::int64_t task;
  int lane;
  Space& space;

  struct Place {
    int index;
    int count;
  };

  // Numbers the lanes that are `present`.
  __device__ Place rank(bool present) const {
    const unsigned mask = __ballot_sync(kAllLanes, present);
    return {__popc(mask & ((1u << lane) - 1)), __popc(mask)};
  }

  template <class T>
  __device__ T sum(T value) const {
    for (int step = kWarp / 2; step > 0; step /= 2)
      value += __shfl_xor_sync(kAllLanes, value, step);
    return value;
  }

  __device__ float largest(float value) const {
    for (int step = kWarp / 2; step > 0; step /= 2) {
      value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, step));
    }
    return value;
  }

  // The sum over this lane and those before it.
  __device__ int running_sum(int value) const {
    for (int step = 1; step < kWarp; step *= 2) {
      const int earlier = __shfl_up_sync(kAllLanes, value, step);
      if (lane >= step) value += earlier;
    }
    return value;
  }
};

}  // namespace basilar::cuda
