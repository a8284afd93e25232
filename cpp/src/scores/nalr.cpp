#include "scores/nalr.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "basilar/scores.h"
#include "ops/samples.h"
#include "runtime/denormals.h"
#include "runtime/error.h"

namespace basilar {
namespace kates {
namespace {

Thresholds prescribed_gains(const Thresholds& loss) {
  constexpr Thresholds kCorrections = {-17, -8, 1, -1, -2, -2};
  const double sum = loss[1] + loss[2] + loss[3];
  const double common = sum <= 180 ? 0.05 * sum : 9 + 0.116 * (sum - 180);
  Thresholds gains;
  for (std::size_t i = 0; i < gains.size(); ++i) {
    gains[i] = std::max(0.0, common + 0.31 * loss[i] + kCorrections[i]);
  }
  return gains;
}

// By frequency sampling, under a Hamming window.
std::vector<float> design(const Thresholds& loss, double fs) {
  const int half = std::max(1, static_cast<int>(std::lround(70 * fs / kRate))), order = 2 * half;
  std::vector<float> taps(order + 1);
  if (std::ranges::max(loss) <= 0) {
    taps[half] = 1;
    return taps;
  }
  const Thresholds gains = prescribed_gains(loss);
  const auto amplitude = [&](int i) {
    return std::pow(10, interpolate(gains, fs / 2 * i / order) / 20);
  };
  const int bins = static_cast<int>(std::bit_ceil(3u * order));
  std::vector<double> response(bins + 1), cosines(2 * bins);
  for (int i = 0; i < order; ++i) {
    const int first = (bins + 1) * i / order, last = (bins + 1) * (i + 1) / order - 1;
    const double from = amplitude(i), to = amplitude(i + 1);
    for (int j = first; j <= last; ++j) {
      const double weight = j == 0 || j == bins ? 1 : 2;
      response[j] = weight * std::lerp(from, to, 1.0 * (j - first) / (last - first));
    }
  }
  for (int j = 0; j < 2 * bins; ++j) cosines[j] = std::cos(std::numbers::pi * j / bins);
  for (int n = 0; n <= half; ++n) {
    double sum = 0;
    for (int j = 0; j <= bins; ++j) sum += response[j] * cosines[j * n & (2 * bins - 1)];
    const double window = 0.54 + 0.46 * std::cos(std::numbers::pi * n / half);
    taps[half - n] = taps[half + n] = static_cast<float>(window * sum / (2 * bins));
  }
  return taps;
}

}  // namespace

Waveform amplify(std::span<const float> sound, double fs, const Thresholds& thresholds,
                 Advance advance) {
  const std::vector<float> taps = design(thresholds, fs);
  const int count = static_cast<int>(taps.size());
  const Waveform input(sound, count);
  Waveform output(input.size());
  BASILAR_SELECT(correlate)(input.data() - (advance == Advance::delay ? count / 2 : 0), taps.data(),
                            count, output.data(), whole_blocks(output.size()));
  std::fill_n(output.data() + output.size(), kBlock, 0.f);
  return output;
}

}  // namespace kates

std::vector<float> nalr(std::span<const float> sound, double fs, const Audiogram& audiogram,
                        int ear) {
  check_sound_rate(fs);
  require_within("the sample rate for NAL-R (Hz)", fs, 1, 1e6);
  check_samples(sound);
  const FlushDenormals flush;
  const kates::Waveform output =
      amplify(sound, fs, kates::thresholds_of(audiogram, ear), kates::Advance::delay);
  return {output.samples().begin(), output.samples().end()};
}

}  // namespace basilar
