#include "scores/resample.h"

#include <cmath>
#include <numeric>

#include "ops/kaiser.h"
#include "ops/samples.h"
#include "scores/biquads.h"

namespace basilar::kates {
namespace {

constexpr int kKhz = kRate / 1000;

// Output up q + phase is the sum over n of input[down q + n] filter[down phase - up n]. With the
// input dealt into `down` streams, that is a plain correlation along q with each stream.
Waveform polyphase(std::span<const float> input, int up, int down) {
  const int period = std::max(up, down), reach = kKaiserSincReach * period;
  const int lead = reach / (up * down) + 1, tap_count = 2 * lead + 1;
  Waveform output((std::ssize(input) * up + down - 1) / down);
  const std::ptrdiff_t rounds = (output.size() + up - 1) / up, pitch = whole_blocks(rounds);
  AlignedVector<float> phases(up * pitch);
  Waveform stream(rounds, tap_count);
  std::vector<float> taps(tap_count);
  const auto run = BASILAR_SELECT(correlate);
  for (int offset = 0; offset < down; ++offset) {
    for (std::ptrdiff_t q = 0, n = offset; q < rounds; ++q, n += down) {
      stream.data()[q] = n < std::ssize(input) ? input[n] : 0;
    }
    for (int phase = 0; phase < up; ++phase) {
      for (int j = 0; j < tap_count; ++j) {
        const int position = down * phase - up * (down * (j - lead) + offset);
        taps[j] = static_cast<float>(kaiser_sinc(1.0 * position / period) / period);
      }
      run(stream.data() - lead, taps.data(), tap_count, &phases[phase * pitch], pitch);
    }
  }
  for (int phase = 0; phase < up; ++phase) {
    for (std::ptrdiff_t q = 0, m = phase; m < output.size(); ++q, m += up) {
      output.data()[m] = phases[phase * pitch + q];
    }
  }
  return output;
}

double mean_square(std::span<const float> sound) {
  return BASILAR_SELECT(measure_samples)(sound.data(), std::ssize(sound)).energy / sound.size();
}

// The filter soon forgets its past, so stretches of the sound run side by side.
double low_passed_mean_square(std::span<const float> sound, int khz) {
  float sections[4][5];
  double max_radius = 0;
  for (int k = 0; const auto& [b0, b1, b2, a1, a2] : chebyshev_low_pass(10.5 / khz)) {
    std::ranges::transform(std::array{b0, b1, b2, a1, a2}, sections[k++],
                           [](double value) { return static_cast<float>(value); });
    max_radius = std::max(max_radius, std::sqrt(a2));
  }
  const int lead = padded(static_cast<int>(std::log(1e-8) / std::log(max_radius)));
  // An odd number of cache lines, so that the stretches do not compete for one set of the cache.
  const std::ptrdiff_t length = (std::ssize(sound) / (2 * kLanes * kLanes) * 2 + 3) * kLanes;
  const Waveform input(sound, lead + kLanes * length - std::ssize(sound));
  const float* start = input.data() + input.size() - kLanes * length;
  return BASILAR_SELECT(filtered_energy)(sections, start, length, lead) / sound.size();
}

}  // namespace

int rounded_khz(double fs) {
  return static_cast<int>(fs / 1000 - std::remainder(fs / 1000, 1) + 0.5);
}

Waveform resample(std::span<const float> sound, double fs) {
  const int khz = rounded_khz(fs), common = std::gcd(khz, kKhz);
  if (khz == kKhz) return Waveform(sound);
  Waveform output = polyphase(sound, kKhz / common, khz / common);
  const bool lowered = khz > kKhz;
  const double wanted = lowered ? low_passed_mean_square(sound, khz) : mean_square(sound);
  const double reached =
      lowered ? low_passed_mean_square(output.samples(), kKhz) : mean_square(output.samples());
  const auto gain = static_cast<float>(reached > 0 ? std::sqrt(wanted / reached) : 0);
  for (float& x : output.samples()) x *= gain;
  return output;
}

}  // namespace basilar::kates
