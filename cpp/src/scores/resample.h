#pragma once

#include <span>

#include "scores/buffers.h"

namespace basilar::kates {

// The indices take a rate as its nearest whole kHz, and 44.1 as 44.
int rounded_khz(double fs);

// To 24 kHz, at the same RMS. Scores depend on this very filter, so no other resampler will do.
Waveform resample(std::span<const float> sound, double fs);

}  // namespace basilar::kates
