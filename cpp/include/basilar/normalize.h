// The stages of a speech front end around the cochlea. All stream, and all have gradients.
#pragma once

#include "basilar/export.h"
#include "basilar/model.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

// These two stand before a cochlea. Output: "sound".

// y[n] = x[n] - coefficient x[n - 1]
struct PreEmphasis {
  double coefficient = 0.97;
};

// Brings a sound to `level` from its past alone. Pauses hardly count, and two ears share one gain.
struct AutomaticGain {
  double level = 65;         // dB SPL
  double time_constant = 1;  // s
  double max_gain_db = 40;
};

// These three stand behind a cochlea or a synapse, or behind each other. They work on frames: those
// of PipelineOptions::frames, or else the default ones. First in a chain, they take frames.

// Per-channel energy normalisation (Wang et al., 2017). With M a running mean of the frames E, the
// output "pcen" is (E / (floor + M)^gain + bias)^power - bias^power.
struct Pcen {
  double time_constant = 0.4;  // s
  double gain = 0.98;
  double bias = 2;
  double power = 0.5;
  double floor = 1e-6;  // in the frames' unit
};

// Takes away each channel's running mean, and divides by its running standard deviation. The first
// `min_window` is held back and normalised as a whole. Output: "normalized".
struct MeanVarianceNorm {
  double min_window = 1;     // s
  double time_constant = 6;  // s
  bool variance = true;
};

// The frames and their derivatives up to `order`, along a new axis before the channels. Each is
// that of a polynomial fitted to `width` frames. Output: "deltas".
struct Deltas {
  int order = 2;
  int width = 9;
};

Model make_model(const PreEmphasis& parameters);
Model make_model(const AutomaticGain& parameters);
Model make_model(const Pcen& parameters);
Model make_model(const MeanVarianceNorm& parameters);
Model make_model(const Deltas& parameters);

}  // namespace basilar
BASILAR_PUBLIC_END
