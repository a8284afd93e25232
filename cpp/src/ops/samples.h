// Checks of the samples and rates that callers hand in.
#pragma once

#include <cstdint>
#include <span>

#include "ops/samples_kernel.h"

namespace basilar {

inline constexpr float kLargestSample = 1e12f;

void check_sample_rate(double fs);
// Also refuses a rate so low that it must be in kHz. Other signals may be that slow.
void check_sound_rate(double fs);

// Refuses NaN, infinity and magnitudes whose squares would overflow float32 sums.
// `first` is the position of samples[0] in its stream, for the message.
SampleMeasure check_samples(std::span<const float> samples, std::int64_t first = 0);

}  // namespace basilar
