// The constants of one channel: Zilany and Bruce (2006, 2007), and Ibrahim and Bruce (2010).
#include "cochlea/zilany/channel.h"

#include <algorithm>

#include "ops/constants.h"

namespace basilar {
namespace {

using Species = Zilany2014::Species;
using std::numbers::pi;

double sharpness(Species species, double cf) {
  const double khz = cf / 1000;
  if (species == Species::cat) return std::pow(10, 0.4664) * std::pow(khz, 0.4708);
  const double q_erb = species == Species::human_shera
                           ? 12.7 * std::pow(khz, 0.3)
                           : cf / (kMinErbHz * (1000 * kErbSlope * khz + 1));
  return 0.505 * q_erb + 0.2085;
}

// The frequency 1.2 mm toward the base.
double control_center(Species species, double cf) {
  return species == Species::cat ? (cf + 364.8) * std::pow(10, 1.2 / 11.9) - 364.8
                                 : (cf + 165.4) * std::pow(10, 0.072) - 165.4;
}

// The analog chirp filter: three different pairs of poles, of which the outer two are double.
struct ChirpFilter {
  double omega, tau_max, resting_zero;
  double damping[3], frequency[3];

  ChirpFilter(double cf, double longest)
      : omega(2 * pi * cf),
        tau_max(longest),
        resting_zero(std::pow(10, 1.6) * std::pow(cf, 0.7) + 500) {
    for (int k = 0; k < 3; ++k) {
      damping[k] = k / 2.0 * (std::pow(10, 0.55) * std::pow(cf, 0.9) + 2000);
      frequency[k] = 1.01 * omega - 50 - k / 2.0 * (0.2343 * omega - 1104);
    }
  }

  double phase(double tau) const {
    double sum = 0;
    for (int k = 0; k < 3; ++k) {
      const double sigma = 1 / tau + damping[k];
      sum += (k == 1 ? 1 : 2) * (std::atan((omega - frequency[k]) / sigma) +
                                 std::atan((omega + frequency[k]) / sigma));
    }
    return sum;
  }

  double zero(double tau) const {
    return omega / std::tan(std::atan(omega / resting_zero) + (phase(tau) - phase(tau_max)) / 5);
  }

  double gain(int k) const {
    const double sigma = 1 / tau_max + damping[k];
    return std::hypot(sigma, omega - frequency[k]) * std::hypot(sigma, omega + frequency[k]) /
           std::hypot(omega, resting_zero);
  }
};

// The polynomial, highest power first, through f at the Chebyshev points of [-reach, reach].
template <class Function>
std::array<double, kZeroDegree + 1> interpolate(Function f, double reach) {
  std::array<double, kZeroDegree + 1> x, terms;
  for (int i = 0; i <= kZeroDegree; ++i) {
    x[i] = reach * std::cos(pi * (i + 0.5) / (kZeroDegree + 1));
    terms[i] = f(x[i]);
  }
  // Divided differences, then Newton's form multiplied out (Björck and Pereyra 1970).
  for (int k = 0; k < kZeroDegree; ++k) {
    for (int i = kZeroDegree; i > k; --i)
      terms[i] = (terms[i] - terms[i - 1]) / (x[i] - x[i - k - 1]);
  }
  for (int k = kZeroDegree - 1; k >= 0; --k) {
    for (int i = k; i < kZeroDegree; ++i) terms[i] -= x[k] * terms[i + 1];
  }
  std::ranges::reverse(terms);
  return terms;
}

}  // namespace

ZilanyChannel design_zilany_channel(Species species, double cf, double cohc, double cihc,
                                    double fs) {
  ZilanyChannel channel;
  const auto set = [&](int row, double value) {
    channel.coefficients[row] = static_cast<float>(value);
  };
  const double gain_db = std::max(15.0, 26 * (1 + std::tanh(2.2 * std::log10(cf / 600) + 0.15)));
  const double tau0 = sharpness(species, cf) / (pi * cf);
  const double rho = std::pow(10, -gain_db / 50), wide_rho = std::pow(10, -gain_db / 60);

  const double max_d = 2 * fs * tau0 * (0.2 + 0.8 * wide_rho), min_d = wide_rho * max_d;
  const double center = control_center(species, cf), slant = std::tan(pi * (center - cf) / fs);
  const double octaves = std::numbers::log2e;
  set(kTurnReal, std::cos(2 * pi * center / fs) - 1);
  set(kTurnImag, std::sin(2 * pi * center / fs));
  set(kSlant, slant * slant);
  set(kGroupDelay, (1 + slant * slant) / 2);
  set(kDrive, -octaves / 60 * 1e4 * std::max(1.0, cf / 5000) / std::pow(max_d, 3));
  set(kDecay, -octaves * std::log(0.95 / (rho - 0.05)) / 0.325);
  set(kFloor, 0.05 - rho);
  set(kMinD, min_d);
  set(kDPerOpening, cohc * (max_d - min_d) / (1 - rho));
  const double first_d = std::lerp(min_d, max_d, cohc);
  channel.first_d = static_cast<float>(first_d);
  channel.first_gain = static_cast<float>(std::hypot(1, first_d * slant));
  channel.d_per_opening_slope = (max_d - min_d) / (1 - rho);
  channel.first_d_slope = max_d - min_d;
  channel.first_gain_slope = channel.first_d_slope * first_d * slant * slant / channel.first_gain;
  channel.calendar_span = static_cast<int>((1 + slant * slant) / (4 * slant)) + 1;

  const ChirpFilter filter(cf, tau0 / 0.7);
  const double warp = filter.omega / std::tan(pi * cf / fs);
  const double middle_tau = filter.tau_max * std::sqrt(rho);
  set(kMinTau, warp * rho * filter.tau_max);
  set(kTauPerOpening, warp * cohc * filter.tau_max);
  channel.tau_per_opening_slope = warp * filter.tau_max;
  set(kMiddleTau, warp * middle_tau);
  const auto zero = interpolate(
      [&](double place) { return filter.zero(middle_tau * (1 + place) / (1 - place)) / warp; },
      (filter.tau_max - middle_tau) / (filter.tau_max + middle_tau));
  for (int k = 0; k <= kZeroDegree; ++k) set(kZero + k, zero[k]);
  for (int k = 0; k < 3; ++k) {
    set(kDamping + k, filter.damping[k] / warp);
    set(kFrequencySquared + k, std::pow(filter.frequency[k] / warp, 2));
    set(kSectionGain + k, filter.gain(k) / warp);
  }

  set(kC1Weight, cihc);
  set(kC2Weight, cf * cf / 10);
  // The authors use the cat's delay for every species.
  channel.delay =
      static_cast<int>(std::ceil(fs * 0.003 * std::exp(-11.9 / 12.5 * std::log10(0.8 + cf / 456))));
  return channel;
}

}  // namespace basilar
