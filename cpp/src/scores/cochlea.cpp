#include "scores/cochlea.h"

#include <cmath>

#include "ops/samples_kernel.h"

namespace basilar::kates {
namespace {

// A row is read up to a lag and a group delay away from its samples.
constexpr int kMargin = whole_blocks(kMaxBandLag + 512 + kBlock);

// As a band dies away in digital silence, the hair cells divide by its envelope down to kTiny. So
// that its square does not underflow before that, the analysis filter runs at this power of two
// times its true size, and the compression's gain undoes it.
double analysis_scale(const Waveform& sound) {
  const float peak = BASILAR_SELECT(measure_samples)(sound.data(), sound.size()).peak;
  return std::ldexp(1.0, 54 - std::ilogb(std::max(peak, 1.f)));
}

}  // namespace

RowStore::RowStore(int signals, int samples)
    : signals_(signals),
      // An odd number of cache lines, so that the rows do not compete for one set of the cache.
      stride_(whole_blocks(samples) + kMargin + kLanes),
      values_(kMargin + signals * kLanes * stride_) {
  for (int row = 0; row <= signals * kLanes; ++row) {
    const std::ptrdiff_t start = row * stride_;
    std::fill(values_.data() + std::max<std::ptrdiff_t>(0, start - kLanes),
              values_.data() + start + kMargin, 0.f);
  }
}

Rows RowStore::signal(int index) const {
  return {index < signals_ ? values_.data() + kMargin + index * kLanes * stride_ : nullptr,
          stride_};
}

Response::Response(const Waveform& sound, const Thresholds& thresholds, int group,
                   const Rows& its_envelope, const Rows& its_motion, Worker& worker)
    : envelope(its_envelope), motion(its_motion) {
  const int samples = static_cast<int>(sound.size());
  Gammatones filters;
  Compression compression;
  for (int lane = 0; lane < kLanes; ++lane) {
    const Band& band = bands[lane] = Band(group * kLanes + lane, thresholds);
    band.set_gammatone(filters, lane, band.max_bandwidth, 1);
    band.set_compression(compression, lane);
  }
  const double scale = analysis_scale(sound);
  compression.feedforward /= static_cast<float>(scale);
  std::array<double, kLanes> control_energy = {}, energy = {};
  worker.checkpoint();
  BASILAR_SELECT(control)(filters, compression, sound.data(), samples, envelope,
                          control_energy.data());

  const auto control_level = [&](int lane) {
    return level_of_power(control_energy[lane] / samples);
  };
  for (int lane = 0; lane < kLanes; ++lane) {
    bandwidth[lane] = bands[lane].bandwidth_at(control_level(lane));
    group_delay[lane] = bands[lane].group_delay(bandwidth[lane]);
    bands[lane].set_gammatone(filters, lane, bandwidth[lane], scale);
  }
  worker.checkpoint();
  BASILAR_SELECT(analyze)(filters, sound.data(), samples, envelope, motion, energy.data(),
                          compressed_energy.data());

  for (int lane = 0; lane < kLanes; ++lane) {
    const double level = std::max(0.0, level_of_power(energy[lane] / (scale * scale * samples)));
    spectrum[lane] =
        std::max(0.0, level + bands[lane].gain_at(control_level(lane)) - bands[lane].inner_loss);
  }
}

}  // namespace basilar::kates
