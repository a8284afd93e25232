#pragma once

#include <cmath>
#include <numbers>

namespace basilar {

inline constexpr int kKaiserSincReach = 10;

// The usual resampling filter, not normalised: sinc(x) under a Kaiser window with beta = 5.
inline double kaiser_sinc(double x) {
  const double position = x / kKaiserSincReach;
  if (std::abs(position) >= 1) return 0;
  const double quarter_square = 25.0 / 4 * (1 - position * position);
  double bessel = 1;
  for (int k = 20; k > 0; --k) bessel = 1 + bessel * quarter_square / (k * k);
  return x == 0 ? bessel : bessel * std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

}  // namespace basilar
