#include <algorithm>
#include <cmath>

#include "basilar/scores.h"
#include "runtime/error.h"

namespace basilar {

double nsim(std::span<const double> reference, std::span<const double> degraded,
            std::size_t channels, const NsimOptions& options) {
  require(reference.size() == degraded.size(), "the neurograms differ in size: ", reference.size(),
          " and ", degraded.size(), " values");
  require(channels == 0 || reference.size() % channels == 0, reference.size(),
          " values do not make ", channels, " channels");
  const std::size_t bins = channels ? reference.size() / channels : 0;
  require(channels >= 3 && bins >= 3, "NSIM needs at least 3 channels and 3 bins of time, not ",
          channels, " and ", bins);
  const auto ordinary = [](double value) { return std::abs(value) <= 1e100; };
  require(std::ranges::all_of(reference, ordinary) && std::ranges::all_of(degraded, ordinary),
          "a neurogram has NaN, infinite or enormous values");
  const double range = options.intensity_range.value_or(std::ranges::max(reference));
  require(options.intensity_range || range > 0,
          "the reference has no value above 0, so its intensity range must be given");
  require_within("the intensity range", range, 1e-100, 1e100);
  require_positive("c1", options.c1);
  require_positive("c2", options.c2);
  const double c1 = options.c1 * range * range, c2 = options.c2 * range * range;

  const double side = options.flat_window ? 1 : std::exp(-2.0);
  const double taps[] = {side / (1 + 2 * side), 1 / (1 + 2 * side), side / (1 + 2 * side)};
  double total = 0;
  for (std::size_t channel = 0; channel + 2 < channels; ++channel) {
    for (std::size_t corner = channel * bins; corner + 2 < (channel + 1) * bins; ++corner) {
      const auto mean_of = [&](auto value) {
        double sum = 0;
        for (int k = 0; k < 9; ++k) {
          const std::size_t at = corner + k / 3 * bins + k % 3;
          sum += taps[k / 3] * taps[k % 3] * value(reference[at], degraded[at]);
        }
        return sum;
      };
      const double mean_r = mean_of([](double r, double) { return r; });
      const double mean_d = mean_of([](double, double d) { return d; });
      const double rr = mean_of([&](double r, double) { return (r - mean_r) * (r - mean_r); });
      const double dd = mean_of([&](double, double d) { return (d - mean_d) * (d - mean_d); });
      const double rd = mean_of([&](double r, double d) { return (r - mean_r) * (d - mean_d); });
      const double intensity =
          (2 * mean_r * mean_d + c1) / (mean_r * mean_r + mean_d * mean_d + c1);
      total += intensity * (rd + c2) / (std::sqrt(rr) * std::sqrt(dd) + c2);
    }
  }
  return total / ((channels - 2) * (bins - 2));
}

}  // namespace basilar
