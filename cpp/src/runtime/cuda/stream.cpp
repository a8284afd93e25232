#include "runtime/cuda/stream.h"

#include <map>
#include <mutex>

namespace basilar::cuda {
namespace {

constexpr std::uint64_t kBytesKeptBetweenCalls = 1 << 30;

// A pool of our own, since the settings of the default one belong to the program.
struct Pool {
  cudaMemPool_t handle = nullptr;
  int holds = 0;
};

std::mutex pools_mutex;

// A pool gives back what it has over this much whenever a stream is waited for.
cudaError_t set_release_threshold(const Pool& pool, std::uint64_t bytes) {
  return cudaMemPoolSetAttribute(pool.handle, cudaMemPoolAttrReleaseThreshold, &bytes);
}

// What outlives its call is released when any GPU may be current, or none.
template <class Release>
auto deleter_on(int device, Release release) {
  return [=](void* resource) {
    try {
      const CurrentDevice current(device);
      release(resource);
    } catch (const Error&) {
      // CUDA has shut down, or this is a forked child: the memory is gone already.
    }
  };
}

}  // namespace

Stream::Stream(int device, void* handle)
    : current_(device), device_(device), handle_(static_cast<cudaStream_t>(handle)) {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device),
        "describe a GPU");
  if (!has_pools) return;

  static std::map<int, Pool> pools;
  std::unique_lock lock(pools_mutex);
  Pool& pool = pools[device];
  if (!pool.handle) {
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    check(cudaMemPoolCreate(&pool.handle, &properties), "create a memory pool");
  }
  check(set_release_threshold(pool, UINT64_MAX), "set up a memory pool");
  ++pool.holds;
  lock.unlock();
  pool_ = pool.handle;
  hold_ = {&pool, deleter_on(device, [&pool](void*) {
             const std::lock_guard releasing(pools_mutex);
             if (--pool.holds > 0) return;
             set_release_threshold(pool, kBytesKeptBetweenCalls);
             cudaMemPoolTrimTo(pool.handle, kBytesKeptBetweenCalls);
           })};
}

std::int64_t Stream::free_bytes() const {
  constexpr auto action = "measure the free memory";
  std::size_t free = 0, total = 0;
  std::uint64_t reserved = 0, used = 0;
  check(cudaMemGetInfo(&free, &total), action);
  if (pool_) {
    check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &reserved), action);
    check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrUsedMemCurrent, &used), action);
  }
  return static_cast<std::int64_t>(free + reserved - used);
}

std::shared_ptr<void> Stream::allocate_bytes(std::size_t bytes) const {
  if (bytes == 0) return {};
  void* memory = nullptr;
  check(
      pool_ ? cudaMallocFromPoolAsync(&memory, bytes, pool_, handle_) : cudaMalloc(&memory, bytes),
      "allocate GPU memory");
  return {memory, deleter_on(device_, [pool = pool_, stream = handle_](void* taken) {
            if (!pool) cudaStreamSynchronize(stream);  // cudaFree may wait, but need not
            pool ? cudaFreeAsync(taken, stream) : cudaFree(taken);
          })};
}

void Stream::copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) const {
  if (bytes > 0) check(cudaMemcpyAsync(target, source, bytes, kind, handle_), "copy memory");
}

}  // namespace basilar::cuda
