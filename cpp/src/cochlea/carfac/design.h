// CARFAC's coefficients and resting state for one sample rate, in float64.
#pragma once

#include <array>
#include <complex>
#include <vector>

#include "basilar/carfac.h"
#include "cochlea/carfac/kernel.h"
#include "pipeline/port.h"

namespace basilar::carfac {

// The authors take an RMS of 1 as 104 dB SPL.
inline constexpr double kPascalsPerUnit = 3.17;

struct Resonator {
  double a, c, h;
  double r0, range;  // the radius is r0 + range * undamping

  // The gain that makes the stage pass DC unchanged.
  double gain(double undamping) const {
    const double r = r0 + range * undamping, poles = 1 - 2 * r * a + r * r;
    return poles / (poles + h * c * r);
  }

  // The parabola that the model uses in its place, from the constant term up.
  std::array<double, 3> gain_curve() const {
    const double none = gain(0), half = gain(0.5), full = gain(1);
    return {none, 4 * half - 3 * none - full, 2 * (none + full - 2 * half)};
  }

  // The power gain, at the radius r and the gain g, for a tone at the pole of another stage.
  double power(double r, double g, const Resonator& tone) const {
    const std::complex<double> z(tone.a, tone.c), poles = z + r * r * std::conj(z) - 2 * r * a;
    return g * g * std::norm(poles + h * c * r) / std::norm(poles);
  }
};

// Channels ascend, and one ear follows the other.
struct Coefficients {
  Constants constants = {};
  std::vector<double> cf;
  std::vector<Resonator> stages;
  std::vector<double> health;             // of the outer hair cells: [ears][channels]
  std::vector<Channel<double>> channels;  // [ears][channels]
  std::vector<Extras<double>> extras;     // the same
  std::vector<AgcChannel<double>> agc;    // [agc_stages][channels], for each ear
  std::vector<ChannelLoss> hearing_loss;  // [ears][channels], if there is an audiogram
  bool in_double = false;                 // float32 would not be accurate enough
};

// The parts of the design. Those after the first need the channels.
void design_cascade(const Carfac& parameters, double fs, Coefficients& design);
std::vector<FiberRun> fiber_runs(const Carfac& p);
void design_hair_cells(const Carfac& parameters, double fs, Coefficients& design);
void design_agc(const Carfac& parameters, double fs, Coefficients& design);

// Of one of the design's [ears][channels].
void set_health(int index, double health, Coefficients& design);

std::vector<ChannelLoss> fit_audiogram(const Carfac& parameters,
                                       const std::vector<Resonator>& stages,
                                       const std::vector<double>& cf);

// Whether float32 loses too many digits of a state that forgets this share of itself in a step.
inline bool too_slow_for_float(double share) { return share < 2e-4; }

}  // namespace basilar::carfac
