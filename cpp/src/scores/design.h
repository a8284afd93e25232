// The coefficients of Kates's ear (2013) for one audiogram.
#pragma once

#include <array>

#include "basilar/audiogram.h"
#include "scores/kernels.h"

namespace basilar::kates {

inline constexpr double kLevelOfOnePascal = 93.97940008672037;  // dB SPL

inline constexpr std::array<double, 6> kAudiometricHz = {250, 500, 1000, 2000, 4000, 6000};
using Thresholds = std::array<double, 6>;  // dB HL at those

Thresholds thresholds_of(const Audiogram& audiogram, int ear);

// Between the audiometric frequencies linearly in hertz, and held beyond them.
double interpolate(const Thresholds& values, double hz);

double level_of_power(double mean_square);  // dB SPL

double center_frequency(int band);

// One band of one ear. Levels are in dB, and bandwidths are relative to a normal ear's.
struct Band {
  Band() = default;
  Band(int index, const Thresholds& thresholds);

  double gain_at(double control_level) const;
  double bandwidth_at(double control_level) const;
  int group_delay(double bandwidth) const;  // samples

  void set_gammatone(Gammatones& filters, int lane, double bandwidth, double scale) const;
  void set_compression(Compression& compression, int lane) const;

  double cf, outer_loss, inner_loss, knee, slope, min_bandwidth, max_bandwidth;

 private:
  double pole_radius(double bandwidth) const;
};

}  // namespace basilar::kates
