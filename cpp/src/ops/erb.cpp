#include "ops/constants.h"
#include "pipeline/model.h"

namespace basilar {

std::vector<double> erb_space(double low_hz, double high_hz, int count) {
  constexpr double kCorner = 1 / kErbSlope;  // Hz
  require_within("the number of channels", count, 1, kMaxChannels);
  require_positive("the low frequency", low_hz);
  require_positive("the high frequency", high_hz);
  require(low_hz <= high_hz, "the low frequency, ", low_hz, " Hz, is above the high one, ",
          high_hz);
  const double span = (high_hz + kCorner) / (low_hz + kCorner);
  std::vector<double> hz(count);
  for (int k = 1; k < count; ++k) {
    hz[k] = (low_hz + kCorner) * std::pow(span, k / (count - 1.0)) - kCorner;
    hz[k] = std::min(std::max(hz[k], low_hz), high_hz);
  }
  hz.back() = high_hz;
  hz.front() = low_hz;
  return hz;
}

}  // namespace basilar
