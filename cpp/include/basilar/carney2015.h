// The brainstem and midbrain cells of Carney, Li and McDonough (2015), behind a nerve's rate.
// Outputs, in spikes/s: "enhanced" and "suppressed", the midbrain's band-pass and band-reject
// cells, and "nucleus", the cell of the cochlear nucleus that feeds them.
#pragma once

#include <optional>

#include "basilar/export.h"
#include "basilar/model.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

struct Carney2015 {
  // Each replaces the paper's value.
  struct Constants {
    std::optional<double> tau_e = {}, tau_i = {};    // of excitation and inhibition, s
    std::optional<double> delay = {};                // of inhibition, s
    std::optional<double> gain_e = {}, gain_i = {};  // their strengths
  };

  double best_modulation_hz = 125;  // chooses one of the paper's sets: 16, 45 or 125
  Constants nucleus = {}, enhanced = {}, suppressed = {};
};

Model make_model(const Carney2015& parameters);

}  // namespace basilar
BASILAR_PUBLIC_END
