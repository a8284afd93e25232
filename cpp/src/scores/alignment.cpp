#include "scores/alignment.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "ops/fourier.h"

namespace basilar::kates {
namespace {

float unit_scale(double energy) {
  return energy > kTiny ? static_cast<float>(1 / std::sqrt(energy)) : 0;
}

// Without its mean and at about unit energy, as one part of the points.
void deal(std::span<const float> sound, float* part) {
  const auto mean =
      static_cast<float>(std::reduce(sound.begin(), sound.end(), 0.0) / std::ssize(sound));
  const float scale =
      unit_scale(std::transform_reduce(sound.begin(), sound.end(), 0.0, std::plus(),
                                       [&](double x) { return (x - mean) * (x - mean); }));
  for (std::size_t first = 0; first < sound.size(); first += kLanes, part += kPointFloats) {
    const std::size_t count = std::min<std::size_t>(kLanes, sound.size() - first);
    for (std::size_t i = 0; i < count; ++i) part[i] = (sound[first + i] - mean) * scale;
  }
}

}  // namespace

const float* shared_twiddles() {
  static const std::vector<float> twiddles = make_twiddles(kSharedTransformSize);
  return twiddles.data();
}

int bulk_delay(std::span<const float> x, std::span<const float> y) {
  const int size =
      static_cast<int>(std::bit_ceil(std::max<std::size_t>(64, 2 * x.size() / kLanes + 1)));
  const std::vector<float> own = make_twiddles(size > kSharedTransformSize ? size : 0);
  AlignedVector<float> points(std::size_t{kPointFloats} * size);
  deal(x, points.data());
  deal(y, points.data() + kLanes);
  BASILAR_SELECT(correlate_sounds)({size, own.empty() ? shared_twiddles() : own.data()},
                                   points.data());
  int best = 0;
  float peak = 0;
  for (int point = 0; point < size; ++point) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const float value = std::abs(points[std::size_t{kPointFloats} * point + lane]);
      if (value <= peak) [[likely]] {
        continue;
      }
      peak = value;
      best = (point < size / 2 ? point : point - size) * kLanes + lane;
    }
  }
  return best;
}

std::array<int, kLanes> band_lags(const BandSignal& x, const BandSignal& y, int samples,
                                  float* scratch, Worker& worker) {
  alignas(64) float x_scale[kLanes], y_scale[kLanes];
  std::transform(x.energy, x.energy + kLanes, x_scale, unit_scale);
  std::transform(y.energy, y.energy + kLanes, y_scale, unit_scale);
  std::array<int, kLanes> lags;
  lags.fill(kMaxBandLag - 1);  // ties go to the largest
  if (std::ranges::max(y_scale) == 0) return lags;

  const FourierView fourier = {kSharedTransformSize, shared_twiddles()};
  const auto run = BASILAR_SELECT(correlate_bands);
  for (int first = 0; first < samples; first += fourier.size - 2 * kMaxBandLag) {
    worker.checkpoint();
    run(fourier, {x.rows, y.rows, x_scale, y_scale, samples}, first, scratch,
        scratch + fourier.size * kPointFloats);
  }
  std::array<float, kLanes> peaks;
  peaks.fill(-HUGE_VALF);
  for (int lag = -kMaxBandLag; lag < kMaxBandLag; ++lag, scratch += kPointFloats) {
    for (int lane = 0; lane < kLanes; ++lane) {
      lags[lane] = scratch[lane] >= peaks[lane] ? lag : lags[lane];
      peaks[lane] = std::max(peaks[lane], scratch[lane]);
    }
  }
  return lags;
}

}  // namespace basilar::kates
