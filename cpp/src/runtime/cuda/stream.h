// A stream, with the memory and the copies that are ordered on it.
#pragma once

#include <memory>

#include "runtime/cuda/device.h"
#include "runtime/cuda/span.h"

namespace basilar::cuda {

// Device memory. It is given back in the order of the stream that took it, so it may go out of
// scope while kernels that use it are still queued there.
template <class T>
class Buffer : public Span<T> {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<void> memory, std::int64_t count)
      : Span<T>{static_cast<T*>(memory.get()), count}, memory_(std::move(memory)) {}

 private:
  std::shared_ptr<void> memory_;
};

// Taking memory from the driver is slow, so none goes back to it while one of these lives.
using MemoryHold = std::shared_ptr<void>;

// One call's use of a stream. Its end waits for the queued work, which may use the caller's memory.
class Stream {
 public:
  Stream(int device, void* handle);
  ~Stream() { cudaStreamSynchronize(handle_); }

  cudaStream_t handle() const { return handle_; }
  std::int64_t free_bytes() const;
  MemoryHold memory_hold() const { return hold_; }
  void wait() const { check(cudaStreamSynchronize(handle_), "finish its work"); }

  template <class T>
  Buffer<T> allocate(std::int64_t count) const {
    return {allocate_bytes(count * sizeof(T)), count};
  }

  template <class T>
  Buffer<T> zeros(std::int64_t count) const {
    Buffer<T> buffer = allocate<T>(count);
    if (count > 0)
      check(cudaMemsetAsync(buffer.data, 0, count * sizeof(T), handle_), "clear memory");
    return buffer;
  }

  // CUDA may read the source at any time until the next wait, so it must last that long.
  template <class T>
  void queue_upload(const T* source, Span<T> target) const {
    copy(target.data, source, target.size * sizeof(T), cudaMemcpyHostToDevice);
  }

  // Takes a vector or a std::span, which may be freed when this returns.
  template <class Values>
  auto uploaded(const Values& values) const {
    auto buffer = allocate<typename Values::value_type>(values.size());
    queue_upload(values.data(), buffer);
    wait();
    return buffer;
  }

  template <class T>
  void download(Span<T> source, std::remove_const_t<T>* target) const {
    copy(target, source.data, source.size * sizeof(T), cudaMemcpyDeviceToHost);
    wait();
  }

  template <class T>
  auto downloaded(Span<T> source) const {
    std::vector<std::remove_const_t<T>> values(source.size);
    download(source, values.data());
    return values;
  }

 private:
  std::shared_ptr<void> allocate_bytes(std::size_t bytes) const;
  void copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) const;

  CurrentDevice current_;
  int device_;
  cudaStream_t handle_;
  cudaMemPool_t pool_ = nullptr;  // if the GPU has pools, which virtual ones may not
  MemoryHold hold_;
};

}  // namespace basilar::cuda
