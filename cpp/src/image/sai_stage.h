#pragma once

#include <memory>

#include "image/sai_kernel.h"
#include "pipeline/stage.h"

namespace basilar {

// `info` describes the input, and `source` is its port.
std::unique_ptr<Design> design_sai(const SaiShape& shape, StageInfo info, const Port& source);

}  // namespace basilar
