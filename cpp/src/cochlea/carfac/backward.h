#pragma once

#include "cochlea/carfac/design.h"
#include "pipeline/stage.h"

namespace basilar::carfac {

std::unique_ptr<BackwardPass> open_backward(const Coefficients& design, const StageSetup& setup);

}  // namespace basilar::carfac
