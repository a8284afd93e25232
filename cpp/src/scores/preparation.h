// From two sounds as they are given to what the cochlea gets.
#pragma once

#include "basilar/scores.h"
#include "runtime/parallel.h"
#include "scores/buffers.h"

namespace basilar::kates {

// Refuses samples and rates that cannot be scored.
void check_pair(const SoundPair& pair);

struct AlignedPair {
  Waveform reference, processed;  // of one length, at 24 kHz
};

// Resampled, aligned, and cropped to where the reference sounds.
AlignedPair align(const SoundPair& pair, EarReport& report, Worker& worker);

void apply_middle_ear(Waveform& sound);

}  // namespace basilar::kates
