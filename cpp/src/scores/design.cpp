#include "scores/design.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "cochlea/audiogram.h"
#include "ops/constants.h"
#include "runtime/error.h"
#include "scores/biquads.h"

namespace basilar::kates {
namespace {

constexpr double kUpperKnee = 100;  // dB SPL

double widening(double outer_loss) {
  return 1 + outer_loss / 50 + 2 * std::pow(outer_loss / 50, 6);
}

}  // namespace

Thresholds thresholds_of(const Audiogram& audiogram, int ear) {
  require_within("the ear", ear, 0, 1);
  Thresholds thresholds = {};
  if (audiogram.hz.empty() && audiogram.db.empty()) return thresholds;
  validate(audiogram);
  std::ranges::transform(kAudiometricHz, thresholds.begin(),
                         [&](double hz) { return threshold_at(audiogram, ear, hz); });
  return thresholds;
}

double interpolate(const Thresholds& values, double hz) {
  const auto& known = kAudiometricHz;
  const auto above = std::upper_bound(known.begin() + 1, known.end() - 1, hz) - known.begin();
  const double part = (hz - known[above - 1]) / (known[above] - known[above - 1]);
  return std::lerp(values[above - 1], values[above], std::clamp(part, 0.0, 1.0));
}

double level_of_power(double mean_square) {
  return kLevelOfOnePascal + 10 * std::log10(std::max(mean_square, 1e-60));
}

double center_frequency(int band) {
  constexpr double kLow = 80 + kErbCornerHz, kHigh = 8000 + kErbCornerHz;
  return kLow * std::pow(kHigh / kLow, band / (kBands - 1.0)) - kErbCornerHz;
}

Band::Band(int index, const Thresholds& thresholds) : cf(center_frequency(index)) {
  const double loss = std::max(0.0, interpolate(thresholds, cf));
  const double ratio = 1.25 + 2.25 * index / (kBands - 1);
  const double max_outer_loss = 70 * (1 - 1 / ratio);
  outer_loss = std::min(0.8 * loss, max_outer_loss);
  inner_loss = loss - outer_loss;
  knee = 30 + outer_loss;
  slope = 1 - 1 / (ratio * (1 - outer_loss / 70));
  min_bandwidth = widening(outer_loss);
  max_bandwidth = widening(max_outer_loss);
}

double Band::gain_at(double control_level) const {
  return -outer_loss - slope * (std::clamp(control_level, knee, kUpperKnee) - knee);
}

double Band::bandwidth_at(double control_level) const {
  return std::lerp(min_bandwidth, max_bandwidth, std::clamp((control_level - 50) / 50, 0.0, 1.0));
}

double Band::pole_radius(double bandwidth) const {
  return std::exp(-2 * std::numbers::pi * 1.019 * bandwidth * (kMinErbHz + cf / kEarQ) / kRate);
}

int Band::group_delay(double bandwidth) const {
  const double a = pole_radius(bandwidth);
  return static_cast<int>(std::lround(4 * a / (1 - a) + 4 * a / (1 + 2 * a)));
}

void Band::set_gammatone(Gammatones& filters, int lane, double bandwidth, double scale) const {
  const double a = pole_radius(bandwidth),
               gain = scale * 2 * std::pow(1 - a, 4) / std::pow(1 + 2 * a, 2);
  const std::complex<double> pole = std::polar(a, 2 * std::numbers::pi * cf / kRate);
  const auto set = [lane](float (&parts)[2][kLanes], std::complex<double> value) {
    parts[0][lane] = static_cast<float>(value.real());
    parts[1][lane] = static_cast<float>(value.imag());
  };
  set(filters.pole, pole);
  set(filters.taps[0], gain);
  set(filters.taps[1], 4 * gain * pole);
  set(filters.taps[2], 4 * gain * pole * pole);
}

void Band::set_compression(Compression& compression, int lane) const {
  const auto log2_power = [](double db) { return db * std::log2(10.0) / 10; };
  const double low = log2_power(knee - kLevelOfOnePascal);
  compression.knee[lane] = static_cast<float>(low);
  compression.ceiling = static_cast<float>(log2_power(kUpperKnee - kLevelOfOnePascal));
  compression.slope[lane] = static_cast<float>(-slope / 2);
  compression.intercept[lane] = static_cast<float>((slope * low - log2_power(outer_loss)) / 2);
  const Biquad smoother = first_order_low_pass(800.0 / kRate);
  compression.feedforward = static_cast<float>(smoother.b0);
  compression.feedback = static_cast<float>(smoother.a1);
}

}  // namespace basilar::kates
