#include "ops/samples.h"

#include <algorithm>
#include <cmath>

#include "runtime/error.h"

namespace basilar {

void check_sample_rate(double fs) { require_within("the sample rate (Hz)", fs, 1, 1e7); }

void check_sound_rate(double fs) {
  constexpr double kMinRate = 400;  // audio hardware goes up to 384 kHz
  check_sample_rate(fs);
  require(fs >= kMinRate, "a sound's sample rate is in Hz and must be at least ", kMinRate,
          ", not ", fs, "; for ", fs, " kHz, give ", 1000 * fs);
}

SampleMeasure check_samples(std::span<const float> samples, std::int64_t first) {
  const SampleMeasure measure =
      BASILAR_SELECT(measure_samples)(samples.data(), std::ssize(samples));
  if (measure.peak <= kLargestSample) return measure;
  const auto bad =
      std::ranges::find_if_not(samples, [](float x) { return std::abs(x) <= kLargestSample; });
  const std::int64_t position = first + (bad - samples.begin());
  if (std::isnan(*bad)) fail("sample ", position, " is NaN; samples must be finite");
  if (std::isinf(*bad)) fail("sample ", position, " is infinite; samples must be finite");
  fail("sample ", position, " is ", *bad, "; magnitudes over ", kLargestSample,
       " cannot be computed");
}

}  // namespace basilar
