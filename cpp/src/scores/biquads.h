// The recursive filters that prepare a pair, by the prewarped bilinear transform. Frequencies are
// in cycles a sample.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace basilar::kates {

struct Biquad {
  double b0, b1, b2, a1, a2;
};

// Butterworth filters.
Biquad first_order_low_pass(double cutoff);
Biquad second_order_high_pass(double cutoff);

// Chebyshev type II of order 7, 30 dB down from `edge` on.
std::array<Biquad, 4> chebyshev_low_pass(double edge);

// Calls take(n, output) for each sample.
template <std::size_t Count, class Take>
void run_biquads(const std::array<Biquad, Count>& sections, std::span<const float> input,
                 Take take) {
  double last[Count + 1] = {}, before[Count + 1] = {};
  for (std::size_t n = 0; n < input.size(); ++n) {
    double value = input[n];
    for (std::size_t k = 0; k < Count; ++k) {
      const auto& [b0, b1, b2, a1, a2] = sections[k];
      const double past = b1 * last[k] + b2 * before[k] - a2 * before[k + 1];
      before[k] = last[k];
      last[k] = value;
      value = (b0 * value + past) - a1 * last[k + 1];
    }
    before[Count] = last[Count];
    last[Count] = value;
    take(n, value);
  }
}

}  // namespace basilar::kates
