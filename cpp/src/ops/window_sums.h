// Weighted sums under a sliding window, of which frames and a lower rate are both made. Each open
// window has a running sum, so no signal is stored.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pipeline/stage.h"
#include "runtime/dispatch.h"

namespace basilar {

struct WindowShape {
  // Window m starts at sample floor(m down / up) - lead, and has the phase m down mod up.
  std::int64_t up = 1, down;
  int length;
  // For so many samples before and after its ends, the signal holds its first and last values.
  int lead = 0, trail = 0;
  // A sum below 0 gives 0, and is carried into the next. Only cutting it off would raise the mean.
  bool non_negative = false;
  bool rms = false;  // sum the squares, and give the root
  float floor = 0;   // if positive, give the log, of at least this
};

class WindowSums : public Design {
 public:
  std::unique_ptr<Stage> open(const StageSetup& setup) const final;
  std::unique_ptr<BackwardPass> open_backward(const StageSetup& setup) const final;
  std::int64_t given(std::int64_t samples, bool flushed) const final;
  int max_given(int samples) const final;

 protected:
  // Takes `port` of `source`. The rate, latency and weights are left to the derived class.
  WindowSums(const WindowShape& shape, const StageInfo& source, int port);

  const WindowShape& shape() const { return shape_; }

  // Scales them to a sum of 1.
  void set_weights(std::int64_t phase, std::span<const double> weights);

 private:
  class Running;
  class Backward;

  // Sums restart at multiples of this sample, so that long windows lose no digits in float32.
  static constexpr int kGrid = 1024;

  int lanes(const StageSetup& setup) const {
    return info_.ports[0].planes() * padded(std::ssize(setup.channels));
  }

  // How many windows start within so many samples of the first one's start.
  std::int64_t started(std::int64_t samples) const;
  std::size_t first_weight(std::int64_t phase) const;

  WindowShape shape_;
  int margin_;  // of zeros around each phase's weights, so that neighbours can run in step
  std::vector<float> weights_;
};

}  // namespace basilar
