// CARFAC's backward pass: the forward steps transposed, from the end of a tape to its start.
//
// It takes a Job in which every signal and state stands for the gradient with respect to it. So the
// job's outputs are read, and its sound is added to. The gain control's taps are transposed.
#pragma once

#include "cochlea/carfac/kernel.h"

namespace basilar::carfac {

// The forward pass has the health multiplied into its targets. These are the factors, as functions
// of U = health (1 - m).
template <class X>
struct OuterHairCells {
  X grad_health;  // added to
  X health;
  X undamping_range, radius_range;
  X gain_slope[2];  // from the constant term up
};

// Takes OuterHairCells[ears][vectors].
using BackwardKernel = void (*)(const Job& gradients, void* outer_hair_cells);

template <Isa>
[[gnu::visibility("hidden")]] BackwardKernel choose_backward_kernel(int vectors, bool in_double);

}  // namespace basilar::carfac
