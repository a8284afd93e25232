// The thresholds of PerceptualPursuit, which basilar.reference.pursuit has in NumPy.
// Equations and symbols: docs/equations/pursuit.md.
#pragma once

#include <cmath>

#include "sparse/segment.h"
#include "sparse/tuning.h"

namespace basilar::sparse {

// Of a power relative to the local level's.
inline float compressed(double ratio, float exponent) {
  return std::pow(static_cast<float>(ratio + kPerceptual.min_power), exponent);
}

// Sets the weights of window[centre] so that an atom at its threshold scores 1. The window holds
// the sound's segments within a second of it.
void set_perceptual_weights(const Dictionary& dictionary, const Grid& grid, SegmentSpan window,
                            int centre);

}  // namespace basilar::sparse
