#pragma once

#include "basilar/sparse_code.h"

namespace basilar::lca {

// Refuses spikes that are out of order or cannot be decoded.
void check_spikes(const SpikeView& spikes, int channels);

}  // namespace basilar::lca
