// Joins any cochlea to any synapse with one gain, G = a_S / a_F: the RMS input at which the synapse
// reaches threshold, over the RMS that the cochlea gives for a tone at the anchor level.
#pragma once

#include "basilar/calibration.h"
#include "core/model.h"

namespace basilar {

// For a synapse's fields() and validate().
void calibration_fields(Calibration& calibration, Fields& field);
void check_calibration(const Calibration& calibration);

// The port that drives a synapse. It is of Kind::motion or Kind::potential behind a cochlea, and
// of Kind::other for the caller's own input, which is in the synapse's unit.
int driving_port(const Upstream& upstream);

// Whether that port passes the filter of adapter/adapter.h. A potential does not: its mean is all
// that is left of a high tone.
bool is_filtered(const Calibration& calibration, const Upstream& upstream);

// The rate that the chain needs, whatever the synapse, if it would otherwise run at `fs`.
double nerve_rate(const Calibration& calibration, double fs);

// G for that port, where `threshold_rms` is a_S. A `native` synapse was fitted behind this cochlea,
// so it is rescaled only on request.
double calibrated_gain(const Calibration& calibration, const Upstream& upstream,
                       double threshold_rms, bool native = false);

}  // namespace basilar
