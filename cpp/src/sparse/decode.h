#pragma once

#include "basilar/sparse_code.h"

namespace basilar::sparse {

// Refuses spikes that are out of order or cannot be decoded.
void check_spikes(const SpikeView& spikes, int channels);

}  // namespace basilar::sparse
