#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/aligned.h"

namespace basilar {

// The gradients of some consecutive steps, in a window that moves toward the stream's start.
class GradientRows {
 public:
  explicit GradientRows(std::ptrdiff_t stride) : stride_(stride) {}

  // Rows that it held already keep their values, and the others are zero.
  void cover(std::int64_t first, std::int64_t end) {
    spare_.assign((end - first) * stride_, 0.f);
    if (const std::int64_t kept = std::min(end, end_) - first_; kept > 0) {
      std::copy_n(rows_.data(), kept * stride_, &spare_[(first_ - first) * stride_]);
    }
    rows_.swap(spare_);
    first_ = first, end_ = end;
  }

  float* operator[](std::int64_t step) { return rows_.data() + (step - first_) * stride_; }

 private:
  std::ptrdiff_t stride_;
  std::int64_t first_ = 0, end_ = 0;
  AlignedVector<float> rows_, spare_;
};

}  // namespace basilar
