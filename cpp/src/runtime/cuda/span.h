// What host code and kernels both use.
#pragma once

#include <cuda_runtime.h>

#include <concepts>
#include <cstdint>

// The tests' emulator defines these. On a GPU, compute-sanitizer does their work.
#ifndef BASILAR_CHECK_INDEX
#define BASILAR_CHECK_INDEX(index, size)
#define BASILAR_CHECK_ACCESS(address)
#endif

namespace basilar::cuda {

inline constexpr int kWarp = 32;

template <class T>
__host__ __device__ constexpr T divide_up(T count, int size) {
  return (count + size - 1) / size;
}

// An array in device memory. Kernels reach memory through these alone.
template <class T>
struct Span {
  T* data = nullptr;
  std::int64_t size = 0;

  __device__ T& operator[](std::int64_t index) const {
    BASILAR_CHECK_INDEX(index, size);
    BASILAR_CHECK_ACCESS(data + index);
    return data[index];
  }

  __host__ __device__ Span part(std::int64_t first, std::int64_t count) const {
    BASILAR_CHECK_INDEX(first, size - count + 1);
    return {data + first, count};
  }

  template <std::same_as<const T> Constant>
  __host__ __device__ operator Span<Constant>() const {
    return {data, size};
  }
};

}  // namespace basilar::cuda
