#pragma once

#include <vector>

#include "basilar/zilany2014.h"

namespace basilar {

// The health of the hair cells that gives the audiogram's loss at each CF.
std::vector<ChannelLoss> fit_audiogram(const Zilany2014& parameters, int ear,
                                       const std::vector<double>& cf, double fs);

}  // namespace basilar
