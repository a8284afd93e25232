// The emulated GPU: its memory, its streams, and which threads have it open.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cuda_runtime.h"

// One pool serves all the GPUs, since only one may be opened.
struct EmulatedPool {
  std::uint64_t used = 0, reserved = 0, release_threshold = 0;
  std::uint64_t taken = 0;  // from the driver, in all
};

namespace {

std::mutex mutex;
std::map<cudaStream_t, std::vector<std::function<void()>>> queues;
std::map<void*, std::size_t> allocations;
std::size_t used_bytes = 0;
EmulatedPool pool;
thread_local std::string launch_failure;
// A context is its GPU's number plus one. The runtime's choice outlasts it, as it may on a GPU.
thread_local std::intptr_t context = 0;
thread_local int selected = 0;
std::atomic<bool> opened_another = false;

int only_device() {
  const char* index = std::getenv("EMULATED_GPU_DEVICE");
  return index ? std::atoi(index) : 0;
}

int current() { return context ? static_cast<int>(context - 1) : selected; }

// As the runtime does before any work.
void open_current() {
  context = current() + 1;
  if (current() != only_device()) opened_another = true;
}

std::size_t total_bytes() {
  const char* megabytes = std::getenv("EMULATED_GPU_MEGABYTES");
  return static_cast<std::size_t>((megabytes ? std::atof(megabytes) : 1024) * (1 << 20));
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  open_current();
  const std::lock_guard lock(mutex);
  queues[stream].push_back(std::move(work));
  return cudaSuccess;
}

bool has_pools() { return !std::getenv("EMULATED_GPU_NO_POOLS"); }

void trim_pool(std::uint64_t kept) {
  const char* instead = std::getenv("EMULATED_GPU_KEPT_BYTES");
  if (instead && kept != UINT64_MAX) kept = std::stoull(instead);
  pool.reserved = std::clamp(kept, pool.used, pool.reserved);
}

// Returns the size of the allocation, which no longer counts as used.
std::size_t forget(void* memory) {
  const std::size_t bytes = allocations.extract(memory).mapped();
  used_bytes -= bytes;
  return bytes;
}

}  // namespace

// The tests read the pool through ctypes.
extern "C" [[gnu::visibility("default")]] const EmulatedPool* emulated_pool() { return &pool; }

cudaError_t emulator::launch(const cudaLaunchConfig_t& config, std::function<void()> body) {
  const char* only = std::getenv("EMULATED_GPU_STREAM");
  if (only && std::stoull(only) != reinterpret_cast<std::uintptr_t>(config.stream)) {
    return cudaErrorInvalidValue;
  }
  if (const char* error = std::getenv("EMULATED_GPU_REFUSES")) return cudaError_t(std::atoi(error));
  const unsigned blocks = config.gridDim.x, threads = config.blockDim.x;
  if (blocks == 0 || blocks > INT32_MAX || threads > 1024 || threads % 32 != 0)
    return cudaErrorInvalidValue;
  if (std::getenv("EMULATED_GPU_BROKEN")) body = [] { check_index(0, 0); };
  return enqueue(config.stream, [=] { run_grid(config, body); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  open_current();
  const std::lock_guard lock(mutex);
  cudaError_t status = cudaSuccess;
  for (const auto& work : std::exchange(queues[stream], {})) {
    try {
      work();
    } catch (const std::exception& error) {
      if (status == cudaSuccess) launch_failure = error.what();
      status = cudaErrorLaunchFailure;
    }
  }
  trim_pool(pool.release_threshold);
  return status;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (opened_another.exchange(false)) return cudaErrorInvalidDevice;
  const std::lock_guard lock(mutex);
  if (used_bytes + bytes > total_bytes()) return cudaErrorMemoryAllocation;
  *memory = std::malloc(bytes);
  std::fill_n(static_cast<std::uint32_t*>(*memory), bytes / sizeof(std::uint32_t),
              emulator::kUnwritten);
  used_bytes += allocations[*memory] = bytes;
  return cudaSuccess;
}

// It does not wait for work that may still use the memory, since CUDA does not promise to.
cudaError_t cudaFree(void* memory) {
  const std::lock_guard lock(mutex);
  std::fill_n(static_cast<std::uint32_t*>(memory), forget(memory) / sizeof(std::uint32_t),
              emulator::kUnwritten);
  queues[nullptr].push_back([=] { std::free(memory); });
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t, cudaStream_t) {
  if (!has_pools()) return cudaErrorNotSupported;
  if (const cudaError_t status = cudaMalloc(memory, bytes)) return status;
  const std::lock_guard lock(mutex);
  pool.used += bytes;
  pool.taken += std::max(pool.used, pool.reserved) - pool.reserved;
  pool.reserved = std::max(pool.used, pool.reserved);
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  open_current();
  const std::lock_guard lock(mutex);
  pool.used -= forget(memory);
  queues[stream].push_back([=] { std::free(memory); });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  return enqueue(stream, [=] {
    if (kind == cudaMemcpyDeviceToHost) emulator::check_written(source, bytes);
    std::memcpy(target, source, bytes);
    if (kind == cudaMemcpyDeviceToHost) return;
    auto* words = static_cast<std::uint32_t*>(target);  // a struct's padding may hold anything
    std::replace(words, words + bytes / sizeof *words, emulator::kUnwritten, ~0u);
  });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t bytes, cudaStream_t stream) {
  return enqueue(stream, [=] { std::memset(target, value, bytes); });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::lock_guard lock(mutex);
  *total = total_bytes();
  if (pool.reserved > *total) pool.reserved = pool.used;  // a test has made the card smaller
  *free = *total - std::min(*total, used_bytes + pool.reserved - pool.used);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  *value = has_pools();
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* made, const cudaMemPoolProps*) {
  if (!has_pools()) return cudaErrorNotSupported;
  *made = &pool;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void* value) {
  open_current();
  const std::lock_guard lock(mutex);
  pool.release_threshold = *static_cast<std::uint64_t*>(value);
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr attribute, void* value) {
  if (!has_pools()) return cudaErrorNotSupported;
  const std::lock_guard lock(mutex);
  *static_cast<std::uint64_t*>(value) =
      attribute == cudaMemPoolAttrUsedMemCurrent ? pool.used : pool.reserved;
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, std::size_t kept) {
  const std::lock_guard lock(mutex);
  trim_pool(kept);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = only_device() + 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  selected = device;
  context = 0;
  open_current();
  return cudaSuccess;
}

int cuCtxGetCurrent(void** handle) {
  *handle = reinterpret_cast<void*>(context);
  return 0;
}

int cuCtxSetCurrent(void* handle) {
  context = reinterpret_cast<std::intptr_t>(handle);
  return 0;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  *properties = {"emulated GPU", 0, 0, total_bytes()};
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorLaunchFailure) return launch_failure.c_str();
  if (error == cudaErrorInvalidDevice) return "another GPU was opened";
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}
