#pragma once

#include "pipeline/model.h"

namespace basilar {

// `weights` are those of one fibre, by run of the source's fibres and by channel.
std::unique_ptr<Design> design_population(std::vector<std::vector<double>> weights,
                                          const Upstream& upstream);

}  // namespace basilar
