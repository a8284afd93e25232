#pragma once

#include <memory>
#include <vector>

#include "basilar/zilany2014.h"
#include "pipeline/model.h"

namespace basilar {

std::unique_ptr<Design> design_zilany(const Zilany2014& parameters, std::vector<double> cf,
                                      const Upstream& sound);

// The health of the hair cells that gives the audiogram's loss at each CF.
std::vector<ChannelLoss> fit_audiogram(const Zilany2014& parameters, int ear,
                                       const std::vector<double>& cf, double fs);

}  // namespace basilar
