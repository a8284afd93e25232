#include "scores/biquads.h"

#include <cmath>
#include <complex>
#include <numbers>

namespace basilar::kates {

using std::numbers::pi;

Biquad first_order_low_pass(double cutoff) {
  const double t = std::tan(pi * cutoff);
  return {t / (1 + t), t / (1 + t), 0, (t - 1) / (1 + t), 0};
}

Biquad second_order_high_pass(double cutoff) {
  const double t = std::tan(pi * cutoff), damping = std::numbers::sqrt2 * t;
  const double gain = 1 / (1 + damping + t * t);
  return {gain, -2 * gain, gain, 2 * (t * t - 1) * gain, (1 - damping + t * t) * gain};
}

std::array<Biquad, 4> chebyshev_low_pass(double edge) {
  using Complex = std::complex<double>;
  const double t = std::tan(pi * edge), mu = std::asinh(std::sqrt(999.0)) / 7;
  const auto digital = [t](Complex s) { return (1.0 + t * s) / (1.0 - t * s); };
  std::array<Biquad, 4> sections;
  for (int k = 0; k < 3; ++k) {
    const double sine = std::sin((2 * k + 1) * pi / 14), cosine = std::cos((2 * k + 1) * pi / 14);
    const Complex pole = digital(1.0 / Complex(-std::sinh(mu) * sine, std::cosh(mu) * cosine));
    const Complex zero = digital({0, 1 / cosine});
    const double gain = std::norm(1.0 - pole) / std::norm(1.0 - zero);
    sections[k] = {gain, -2 * zero.real() * gain, gain, -2 * pole.real(), std::norm(pole)};
  }
  const double pole = digital(-1 / std::sinh(mu)).real();
  sections[3] = {(1 - pole) / 2, (1 - pole) / 2, 0, -pole, 0};
  return sections;
}

}  // namespace basilar::kates
