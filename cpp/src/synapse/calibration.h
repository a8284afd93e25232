// Joins any cochlea to any synapse with one gain, G = a_S / a_F: the RMS input at which the synapse
// reaches threshold, over the RMS that the cochlea gives for a tone at the anchor level.
#pragma once

#include "basilar/calibration.h"
#include "pipeline/model.h"

namespace basilar {

void calibration_fields(Calibration& calibration, Fields& field);

// Whether the synapse's input passes the filter of adapter/adapter.h. A potential does not: its
// mean is all that is left of a high tone.
bool is_filtered(const Calibration& calibration, const Upstream& upstream);

// The rate that the chain needs, whatever the synapse, if it would otherwise run at `fs`.
double nerve_rate(const Calibration& calibration, double fs);

// G for the synapse's input, where `threshold_rms` is a_S. A `native` synapse was fitted behind
// this cochlea, so it is rescaled only on request.
double calibrated_gain(const Calibration& calibration, const Upstream& upstream,
                       double threshold_rms, bool native = false);

}  // namespace basilar
