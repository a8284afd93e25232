#pragma once

#include "cochlea/baumgarte/circuit.h"
#include "pipeline/stage.h"

namespace basilar::baumgarte {

enum PortIndex { kBmPort, kIhcPort };

std::unique_ptr<Stage> open_stage(const Circuit& circuit);

}  // namespace basilar::baumgarte
