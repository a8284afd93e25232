#include "scores/windows.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace basilar::kates {

// Hann windows. A segment's has its two zeros, and HASPI's does not.
Windows::Windows(int length, int hop, bool segments)
    : segments_(segments), hop_(hop), lead_(segments ? 0 : length / 2 - 1), weights_(length) {
  for (int n = 0; n < length; ++n) {
    const double turn = segments ? n / (length - 1.0) : (n + 1.0) / (length + 1);
    weights_[n] = static_cast<float>(0.5 - 0.5 * std::cos(2 * std::numbers::pi * turn));
  }
  const float* w = weights_.data();
  inverse_sum_ = static_cast<float>(1 / std::accumulate(w, w + length, 0.0));
  for (const int halved : {0, 1}) {
    for (int lag = 0; lag <= kMaxTileLag; ++lag) {
      const double overlap = std::inner_product(w + lag, w + (length >> halved), w, 0.0);
      inverse_overlap_[halved][lag] = static_cast<float>(1 / overlap);
    }
  }
}

const Windows& Windows::haspi() {
  static const Windows windows(52, 9, false);
  return windows;
}

const Windows& Windows::hasqi() {
  static const Windows windows(kTileSamples, kTileSamples / 2, true);
  return windows;
}

const Windows& Windows::haaqi() {
  static const Windows windows(kTileSamples / 2, kTileSamples / 4, true);
  return windows;
}

}  // namespace basilar::kates
