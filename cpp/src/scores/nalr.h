#pragma once

#include <span>

#include "scores/buffers.h"
#include "scores/design.h"

namespace basilar::kates {

// The sound through NAL-R's linear-phase filter, which is 141 taps long at 24 kHz. The indices take
// away its whole length, which leaves the sound early; otherwise just its delay is taken away.
enum class Advance { delay, whole_length };
Waveform amplify(std::span<const float> sound, double fs, const Thresholds& thresholds,
                 Advance advance);

}  // namespace basilar::kates
