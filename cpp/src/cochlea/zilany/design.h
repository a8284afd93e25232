#pragma once

#include <memory>
#include <vector>

#include "basilar/zilany2014.h"
#include "pipeline/model.h"

namespace basilar {

std::unique_ptr<Design> design_zilany(const Zilany2014& parameters, std::vector<double> cf,
                                      const Upstream& sound);

}  // namespace basilar
