// The part of a sound under about 20 Hz. It would count as signal and take the spikes, so where it
// is strong it is taken out before coding, and kept beside the spikes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "basilar/sparse_code.h"
#include "sparse/level.h"

namespace basilar::lca {

inline constexpr int kStepsACell = 4;

struct BaselineRule {
  int step;            // samples from one knot to the next
  double min_share;    // of the local power, for a steady offset to be taken out
  int fewest_samples;  // a shorter sound's mean is taken as if silence followed
  LevelWindows windows;
  int spread;  // it is then taken out of so many cells on each side too

  // How many cells away the knots depend on the sound.
  int lookahead() const;
};

BaselineRule baseline_rule(int cell_samples, double fs, double min_share);

// Of the samples in each step of a cell, plain and times their place in the step.
struct CellSums {
  CellEnergy whole;
  double plain[kStepsACell];
  double moment[kStepsACell];
};

CellSums sum_cell(const BaselineRule& rule, std::span<const float> samples, double energy);

// The knots from the start of cell `begin` to that of cell `end`, both included; none if all are
// zero. `cells` must run to the sound's ends, or lookahead() further.
std::vector<float> baseline_knots(const BaselineRule& rule, std::span<const CellSums> cells,
                                  std::int64_t begin, std::int64_t end);

// Between two knots, `place` samples after the first.
BASILAR_HOST_DEVICE inline float between_knots(float first, float second, int place, int step) {
  return first + (second - first) * (static_cast<float>(place) / static_cast<float>(step));
}

// The first knot lies at the first sample.
void subtract_knots(const BaselineRule& rule, std::span<const float> knots,
                    std::span<float> samples);

// Puts the knots from the start of `cell` on into a code's baseline.
void record_knots(const BaselineRule& rule, std::span<const float> knots, std::int64_t cell,
                  Baseline& baseline);

// For a whole sound at once.
void remove_baseline(const BaselineRule& rule, std::span<float> sound);

}  // namespace basilar::lca
