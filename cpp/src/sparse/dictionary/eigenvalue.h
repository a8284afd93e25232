#pragma once

#include <span>

#include "basilar/runtime.h"
#include "sparse/kernels.h"

namespace basilar::sparse {

// Of the Gram matrix of all atoms in an endless sound, which bounds that of any finite one, with
// each row times the gain of its lane. `tolerance` is the relative change at which to stop.
double largest_gram_eigenvalue(const AtomsView& atoms, std::span<const float> gains,
                               double tolerance, const Execution& execution);

}  // namespace basilar::sparse
