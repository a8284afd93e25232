// Gives two ears to a model that knows one: a design and a stage for each, side by side.
#pragma once

#include "pipeline/stage.h"

namespace basilar {

// design_ear(before, ear) makes the design for one ear of `before`.
std::unique_ptr<Design> design_two_ears(
    const StageInfo& before, int trials,
    const std::function<std::unique_ptr<Design>(const StageInfo&, int)>& design_ear);

}  // namespace basilar
