#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "runtime/aligned.h"
#include "scores/kernels.h"

namespace basilar::kates {

// Aligned floats that start without a value: clearing them would cost as much as a pass of the ear.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::size_t count) : data_(CacheLineAllocator<float>().allocate(count)) {}

  float* data() const { return data_.get(); }

 private:
  struct Free {
    void operator()(float* data) const { CacheLineAllocator<float>().deallocate(data, 0); }
  };
  std::unique_ptr<float, Free> data_;
};

constexpr std::ptrdiff_t whole_blocks(std::ptrdiff_t samples) {
  return (samples + kBlock - 1) / kBlock * kBlock;
}

// Samples with zeros on both sides, so that a filter may read past the ends.
class Waveform {
 public:
  explicit Waveform(std::ptrdiff_t size = 0, std::ptrdiff_t reach = 0)
      : size_(size), margin_(whole_blocks(reach) + 2 * kBlock), values_(size + 2 * margin_) {}
  explicit Waveform(std::span<const float> samples, std::ptrdiff_t reach = 0)
      : Waveform(std::ssize(samples), reach) {
    std::ranges::copy(samples, data());
  }

  float* data() { return values_.data() + margin_; }
  const float* data() const { return values_.data() + margin_; }
  std::ptrdiff_t size() const { return size_; }
  std::span<float> samples() { return {data(), static_cast<std::size_t>(size_)}; }
  std::span<const float> samples() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  std::ptrdiff_t size_, margin_;
  AlignedVector<float> values_;
};

}  // namespace basilar::kates
