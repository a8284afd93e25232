#pragma once

#include "cochlea/gammatone/kernel.h"
#include "pipeline/stage.h"

namespace basilar {

std::unique_ptr<Design> design_gammatone(GammatoneForm form, std::vector<double> cf,
                                         const StageInfo& continued);

}  // namespace basilar
