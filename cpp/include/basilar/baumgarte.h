// Baumgarte's (2000) nonlinear transmission-line cochlea, made for 100 kHz. It takes pascals.
// Outputs, in the circuit's volts: "ihc", the signed excitation of the inner hair cells, and "bm",
// which stands for basilar membrane velocity.
#pragma once

#include "basilar/export.h"
#include "basilar/model.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

struct Baumgarte {
  enum class InputAt { outer_ear, oval_window };

  // 0.1 Bark apart from the apex, so fewer cut off the high frequencies. For fewer outputs, use
  // PipelineOptions::channels.
  int num_sections = 251;
  bool feedback = true;   // false: a passive cochlea
  bool nonlinear = true;  // false: amplifiers that never saturate
  bool coupling = true;   // false: each drives only its own section, and no second resonator
  InputAt input_at = InputAt::outer_ear;
  int ears = 1;
};

Model make_model(const Baumgarte& parameters);

}  // namespace basilar
BASILAR_PUBLIC_END
