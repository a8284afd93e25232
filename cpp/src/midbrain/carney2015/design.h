#pragma once

#include "midbrain/carney2015/kernel.h"
#include "pipeline/stage.h"

namespace basilar::carney {

// In the order of Carney2015::Constants.
using CellConstants = std::array<double, 5>;

// Of the cells in Cell's order.
inline constexpr int kPortOf[kCells] = {1, 0, 2};

std::unique_ptr<Design> make_design(const std::array<CellConstants, kCells>& constants,
                                    const StageInfo& continued);

}  // namespace basilar::carney
