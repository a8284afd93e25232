// The windows under which the indices look at the ear's output.
#pragma once

#include <vector>

#include "scores/kernels.h"

namespace basilar::kates {

struct Window {
  int start, length;
  const float* weights;
  float inverse_sum;
  const float* inverse_overlap;  // 1 / the autocorrelation of the weights, up to kMaxTileLag
};

class Windows {
 public:
  static const Windows& haspi();  // 52 samples every 9
  static const Windows& hasqi();  // segments of 16 ms, which are also the tiles
  static const Windows& haaqi();  // segments of 8 ms

  int length() const { return static_cast<int>(weights_.size()); }
  int count(int samples) const { return (samples + (segments_ ? 0 : hop_ - 1)) / hop_; }

  // The first segment has only the window's falling half, and the last its rising half.
  Window at(int index, int count) const {
    const int start = index * hop_ - lead_;
    const bool half = segments_ && (index == 0 || index == count - 1);
    if (!half) return {start, length(), weights_.data(), inverse_sum_, inverse_overlap_[0]};
    return {start, hop_, &weights_[index == 0 ? hop_ : 0], 2 * inverse_sum_, inverse_overlap_[1]};
  }

 private:
  Windows(int length, int hop, bool segments);

  bool segments_;
  int hop_, lead_;
  std::vector<float> weights_;
  float inverse_sum_, inverse_overlap_[2][kMaxTileLag + 1];
};

}  // namespace basilar::kates
