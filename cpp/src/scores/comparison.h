#pragma once

#include "basilar/scores.h"

namespace basilar::kates {

// Scores a checked pair, with up to kGroups threads.
Scores compare(const SoundPair& pair, const ScoreOptions& options, int threads,
               const Execution& execution);

}  // namespace basilar::kates
