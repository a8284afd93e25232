#pragma once

#include <memory>

#include "basilar/carfac.h"
#include "pipeline/stage.h"

namespace basilar::carfac {

std::unique_ptr<Design> make_design(const Carfac& parameters, const StageInfo& continued);

}  // namespace basilar::carfac
