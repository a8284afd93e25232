// The arithmetic that only the causal LCA needs. The layouts are those of sparse/kernels.h.
#pragma once

#include "sparse/kernels.h"

namespace basilar::sparse {

// `add_drive` reads up to this many strides of zeros on each side of its samples.
inline constexpr int kDriveMargin = 8;

// Adds what `count` new samples give to the inner products of the atoms in `frames`. Frame 0
// starts `lead` samples before them. The range is rounded up to a multiple of kDriveMargin frames.
template <Isa>
void add_drive(const AtomsView& atoms, const float* samples, int count, int lead, Range frames,
               float* drive);

struct Competition {
  const float* drive;
  const float* inhibition;
  float* potential;
  float* velocity;
  const float* steps;    // of each lane
  const float* profile;  // of each frame: its threshold, as a multiple of `threshold`
  int lanes;
  Range frames;
  float momentum;
  float threshold;
};

// velocity = momentum velocity + step (drive - potential - inhibition); potential += velocity.
// Lists the neurons that are then over their thresholds, in order of frame and channel, and returns
// their number.
template <Isa>
int compete(const Competition& neurons, Spike* spikes);

}  // namespace basilar::sparse
