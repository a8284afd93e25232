// The part of CUDA that the library uses, on the host. With this folder on the include path, the
// library's own kernels and host code compile as plain C++ and run without a GPU.
//
// It is stricter than a GPU. Every index and alignment is checked. New memory holds NaNs, and to
// load or download them is a fault. Work runs only when its stream is waited for, and a copy
// reads its source only then. A lane runs alone until its next warp-wide call, at which all 32 must
// meet.
//
// The environment sets it up, call by call:
//   EMULATED_GPU_MEGABYTES   the card's memory; 1024 if unset
//   EMULATED_GPU_BACKWARDS   blocks, warps and lanes run last first, which shows races
//   EMULATED_GPU_STREAM      the only stream on which kernels may be launched
//   EMULATED_GPU_DEVICE      the last GPU, and the only one that may be opened; 0 if unset
//   EMULATED_GPU_BROKEN      every kernel fails
//   EMULATED_GPU_REFUSES     the number of an error that every launch gives
//   EMULATED_GPU_NO_POOLS    there are no memory pools, as on some virtual GPUs
//   EMULATED_GPU_KEPT_BYTES  what a pool keeps, unless it is told to keep all
#pragma once

#include <math.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <source_location>
#include <type_traits>

#define CUDART_VERSION 0
#define __host__
#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define BASILAR_CHECK_INDEX(index, size) ::emulator::check_index(index, size)
#define BASILAR_CHECK_ACCESS(address) ::emulator::check_access(address)
#define BASILAR_DRIVER_FUNCTION(name) name

struct alignas(16) float4 {
  float x, y, z, w;
};

struct dim3 {
  unsigned x = 0;
};

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorInsufficientDriver = 35,
  cudaErrorCallRequiresNewerDriver = 36,
  cudaErrorInvalidDevice = 101,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorJitCompilerNotFound = 221,
  cudaErrorUnsupportedPtxVersion = 222,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801
};
enum cudaDeviceAttr { cudaDevAttrMemoryPoolsSupported };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaMemAllocationType { cudaMemAllocationTypePinned };
enum cudaMemLocationType { cudaMemLocationTypeDevice };
enum cudaMemPoolAttr {
  cudaMemPoolAttrReleaseThreshold,
  cudaMemPoolAttrReservedMemCurrent,
  cudaMemPoolAttrUsedMemCurrent
};

using cudaStream_t = struct EmulatedStream*;
using cudaMemPool_t = struct EmulatedPool*;

struct cudaDeviceProp {
  const char* name;
  int major, minor;
  std::size_t totalGlobalMem;
};

struct cudaMemPoolProps {
  cudaMemAllocationType allocType;
  struct {
    cudaMemLocationType type;
    int id;
  } location;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t kept);
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
int cuCtxGetCurrent(void** context);
int cuCtxSetCurrent(void* context);

extern dim3 threadIdx, blockIdx;

namespace emulator {

using Site = std::source_location;

[[noreturn]] void out_of_bounds(std::int64_t index, std::int64_t size);

inline void check_index(std::int64_t index, std::int64_t size) {
  if (index < 0 || index >= size) out_of_bounds(index, size);
}

// NaN as a float and in a double, and far below zero as an index.
inline constexpr std::uint32_t kUnwritten = 0xFFFBADAD;

[[noreturn]] void fault(const char* what);

inline void check_written(const void* values, std::size_t bytes) {
  for (std::size_t i = 0; i + sizeof kUnwritten <= bytes; i += sizeof kUnwritten) {
    if (std::memcmp(static_cast<const char*>(values) + i, &kUnwritten, sizeof kUnwritten) == 0) {
      fault("memory that nothing wrote was read");
    }
  }
}

// Only an access to a constant is known to be a load.
template <class T>
void check_access(T* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % alignof(T) != 0) fault("misaligned address");
  if (std::is_const_v<T>) check_written(address, sizeof(T));
}

struct Meeting {
  std::uint64_t values[32];
  unsigned ballot;  // of the values that are not zero
};

// Returns when all lanes of the warp have come with their values.
const Meeting& meet(unsigned lanes, std::uint64_t value, Site site);

// Runs body() for each thread of the grid. Throws if one breaks a rule.
void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& body);

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> body);

template <class T>
T exchange(unsigned lanes, T value, unsigned from, Site site) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  return std::bit_cast<T>(
      static_cast<Bits>(meet(lanes, std::bit_cast<Bits>(value), site).values[from % 32]));
}

}  // namespace emulator

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  static_assert((sizeof(Parameters) + ...) <= 4096 &&
                (std::is_trivially_copyable_v<Parameters> && ...));
  return emulator::launch(*config, [=] { kernel(arguments...); });
}

#define EMULATOR_SITE emulator::Site site = emulator::Site::current()

inline void __syncwarp(EMULATOR_SITE) { emulator::meet(~0u, 0, site); }

inline unsigned __ballot_sync(unsigned lanes, bool vote, EMULATOR_SITE) {
  return emulator::meet(lanes, vote, site).ballot;
}

inline bool __any_sync(unsigned lanes, bool vote, EMULATOR_SITE) {
  return __ballot_sync(lanes, vote, site) != 0;
}

template <class T>
T __shfl_sync(unsigned lanes, T value, int from, EMULATOR_SITE) {
  return emulator::exchange(lanes, value, from, site);
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int flip, EMULATOR_SITE) {
  return emulator::exchange(lanes, value, threadIdx.x ^ flip, site);
}

template <class T>
T __shfl_up_sync(unsigned lanes, T value, unsigned back, EMULATOR_SITE) {
  const unsigned lane = threadIdx.x % 32;
  return emulator::exchange(lanes, value, lane >= back ? lane - back : lane, site);
}

using std::max;
using std::min;
inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline void atomicMax(int* target, int value) { *target = std::max(*target, value); }
inline float4 __ldcg(const float4* source) {
  emulator::check_access(source);
  return *source;
}
inline void __stcg(float4* target, float4 value) { *target = value; }
