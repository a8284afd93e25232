// The recursive filters that prepare a pair, by the prewarped bilinear transform. Frequencies are
// in cycles a sample.
#pragma once

#include <array>

namespace basilar::kates {

struct Biquad {
  double b0, b1, b2, a1, a2;
};

// Butterworth filters.
Biquad first_order_low_pass(double cutoff);
Biquad second_order_high_pass(double cutoff);

// Chebyshev type II of order 7, 30 dB down from `edge` on.
std::array<Biquad, 4> chebyshev_low_pass(double edge);

}  // namespace basilar::kates
