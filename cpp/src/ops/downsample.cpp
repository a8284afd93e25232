// A lower output rate, by a zero-phase polyphase filter. The signal is taken to hold its first and
// last values beyond its ends, since rates and potentials do not rest at zero.
#include "ops/kaiser.h"
#include "ops/reducers.h"
#include "ops/window_sums.h"
#include "runtime/error.h"

namespace basilar {
namespace {

constexpr double kMaxRatio = 10000;
constexpr double kMaxRate = 1e6;

// Output m lies at input position m * down / up, and weighs `reach` samples on either side.
WindowShape shape_of(double fs, double source_fs, bool non_negative) {
  require_within("output_fs", fs, source_fs / kMaxRatio, source_fs);
  require(fs == std::floor(fs) && source_fs == std::floor(source_fs) && source_fs <= kMaxRate,
          "output_fs needs whole rates of at most 1 MHz, not ", source_fs, " to ", fs, " Hz");
  const std::int64_t from = std::llround(source_fs), to = std::llround(fs);
  const std::int64_t up = to / std::gcd(from, to), down = from / std::gcd(from, to);
  const int reach = static_cast<int>((kKaiserSincReach * down + up - 1) / up);
  return {.up = up,
          .down = down,
          .length = 2 * reach,
          .lead = reach - 1,
          .trail = reach,
          .non_negative = non_negative};
}

class DownsampleDesign final : public WindowSums {
 public:
  DownsampleDesign(double fs, const StageInfo& source, int port, bool non_negative)
      : WindowSums(shape_of(fs, source.fs, non_negative), source, port) {
    const WindowShape& filter = shape();
    std::vector<double> taps(filter.length);
    for (std::int64_t phase = 0; phase < filter.up; ++phase) {
      for (int k = 0; k < filter.length; ++k) {
        taps[k] =
            kaiser_sinc(static_cast<double>((k - filter.lead) * filter.up - phase) / filter.down);
      }
      set_weights(phase, taps);
    }
    info_.fs = fs;
    info_.latency = filter.trail / source.fs;
  }
};

}  // namespace

std::unique_ptr<Design> design_downsampler(double fs, const StageInfo& source, int port,
                                           bool allow_negative) {
  const Port& signal = source.ports[port];
  const bool non_negative = signal.non_negative || signal.kind == Kind::rate;
  return std::make_unique<DownsampleDesign>(fs, source, port, non_negative && !allow_negative);
}

}  // namespace basilar
