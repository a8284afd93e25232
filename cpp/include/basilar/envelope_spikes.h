// Spikes for a network to recognise: one integrate-and-fire neuron behind each of a cochlea's
// channels, driven by its envelope under an adaptive gain and noise floor. Output: "spikes".
#pragma once

#include "basilar/export.h"
#include "basilar/model.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

// Deterministic, with a latency under 30 ms. Its channels act on each other; its two ears do not.
struct EnvelopeSpikes {
  double spike_rate = 500;  // 1/s, in all channels together, while someone speaks
  double threshold_db = 0;  // dB SPL: a channel with less gives no spike
};

Model make_model(const EnvelopeSpikes& parameters);

}  // namespace basilar
BASILAR_PUBLIC_END
