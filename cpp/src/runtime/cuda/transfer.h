// A caller's arrays as kernels see them: as they are if on the device, else by way of a copy.
#pragma once

#include <span>

#include "runtime/cuda/stream.h"

namespace basilar::cuda {

template <class T>
class Input {
 public:
  Input(const Stream& stream, Memory memory, std::span<const T> values)
      : span_{values.data(), std::ssize(values)} {
    if (memory == Memory::host) span_ = copy_ = stream.uploaded(values);
  }

  Span<const T> span() const { return span_; }

 private:
  Span<const T> span_;
  Buffer<T> copy_;
};

template <class T>
class Output {
 public:
  Output(const Stream& stream, Memory memory, T* target, std::int64_t count)
      : stream_(stream), target_(target), span_{target, count} {
    if (memory == Memory::host) span_ = copy_ = stream.allocate<T>(count);
  }

  Span<T> span() const { return span_; }

  // Returns when the values are in the caller's array.
  void deliver() const { stream_.download(copy_, target_); }

 private:
  const Stream& stream_;
  T* target_;
  Span<T> span_;
  Buffer<T> copy_;
};

}  // namespace basilar::cuda
