// Frames of RMS.
#include <algorithm>
#include <numbers>

#include "core/error.h"
#include "core/text.h"
#include "frames/reducers.h"
#include "frames/window_sums.h"

namespace basilar {
namespace {

constexpr double kMostSamples = 1 << 24;
constexpr double kMostOverlap = 10000;
constexpr double kMostSeconds = 3;  // the window of short-term loudness (EBU R 128)

void require_seconds(std::string_view name, double value, bool plausible) {
  require(plausible, name, " is in seconds, and ", value, " s is too long; for ", value,
          " ms (milliseconds), give ", value / 1000);
}

WindowShape shape_of(const Frames& frames, double fs) {
  validate(frames);
  const double length = std::nearbyint(frames.length * fs), hop = std::nearbyint(frames.hop * fs);
  require_within(concat("a frame's length in samples at ", fs, " Hz"), length,
                 frames.window == Window::hann ? 3 : 1, kMostSamples);
  require_within(concat("the frames' hop in samples at ", fs, " Hz"), hop, 1, kMostSamples);
  require(length / hop <= kMostOverlap, "a frame may be at most ", kMostOverlap, " hops long");
  return {.down = static_cast<int>(hop),
          .length = static_cast<int>(length),
          .rms = true,
          .floor = frames.log ? static_cast<float>(frames.floor) : 0.f};
}

std::vector<double> squared_window(Window window, int length) {
  const double swing = window == Window::hann ? 0.5 : window == Window::hamming ? 0.46 : 0;
  std::vector<double> power(length);
  for (int k = 0; k < length; ++k) {
    const double angle = 2 * std::numbers::pi * k / std::max(1, length - 1);
    power[k] = std::pow(1 - swing - swing * std::cos(angle), 2);
  }
  return power;
}

class RmsDesign final : public WindowSums {
 public:
  RmsDesign(const Frames& frames, const StageInfo& source, int port)
      : WindowSums(shape_of(frames, source.fs), source, port) {
    set_weights(0, squared_window(frames.window, shape().length));
    info_.fs /= shape().down;
    info_.latency = (shape().length - 1) / 2.0 / source.fs;
    info_.start += info_.latency;
    if (frames.log) info_.ports[0].unit = std::string(trim("ln " + info_.ports[0].unit));
  }
};

}  // namespace

void validate(const Frames& frames) {
  require_positive("a frame's length", frames.length);
  require_positive("the frames' hop", frames.hop);
  require_seconds("a frame's length", frames.length, frames.length <= kMostSeconds);
  // A hop of 1 or 2 is common in milliseconds. In seconds it goes with frames of that order.
  const bool skips_most = frames.hop >= 1 && frames.hop > 10 * frames.length;
  require_seconds("the frames' hop", frames.hop, frames.hop <= kMostSeconds && !skips_most);
  require_within("the floor of the frames' log", frames.floor, 1e-18, 1e18);
}

std::unique_ptr<Design> design_frames(const Frames& frames, const StageInfo& source, int port) {
  return std::make_unique<RmsDesign>(frames, source, port);
}

}  // namespace basilar
