// The arithmetic that only the live encoder needs. The layouts are those of sparse/kernels.h.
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

}  // namespace basilar::sparse
