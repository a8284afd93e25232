// Jackson's generator starts some fibres at a random time from an imagined spike. Their recovery
// can then be negative, which thinning cannot give, so they are integrated up to their first spike.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "basilar/generators.h"
#include "runtime/random.h"

namespace basilar {

class JacksonStart {
 public:
  // None for a fibre that starts as its dead time ends.
  static std::optional<JacksonStart> draw(const Refractoriness& p, double fs, double first_rate,
                                          Random& random) {
    if (first_rate <= 0 || random.exponential() > p.dead_time * first_rate) return std::nullopt;
    // Without the cap, a dead time many times a time constant would silence the fibre for good.
    const double offset =
        std::min(p.dead_time - random.exponential() / first_rate, 3 * std::min(p.s0, p.s1));
    JacksonStart start;
    start.fast_ = p.c0 * std::exp(offset / p.s0);
    start.slow_ = p.c1 * std::exp(offset / p.s1);
    const double head_start = p.s0 * (start.fast_ - p.c0) + p.s1 * (start.slow_ - p.c1) - offset;
    start.remaining_ = random.exponential() * fs - first_rate * head_start;
    return start;
  }

  // Goes on through a block, and returns the sample of the first spike, or else `samples`.
  template <class RateAt>
  int advance(const Refractoriness& p, double fs, int samples, RateAt rate_at) {
    const double keep_fast = 1 - 1 / (fs * p.s0), keep_slow = 1 - 1 / (fs * p.s1);
    for (int n = 0; n < samples; ++n, fast_ *= keep_fast, slow_ *= keep_slow) {
      const double now = rate_at(n);
      if (now > 0 && (remaining_ -= now * (1 - fast_ - slow_)) <= 0) return n;
    }
    return samples;
  }

 private:
  double fast_, slow_;  // the recovery terms
  double remaining_;    // of the sum of rates, up to the threshold
};

}  // namespace basilar
