// Power-law adaptation (Zilany et al. 2009) at 10 kHz, with fibres in the lanes. On a fast and on a
// slow path, out = max(0, drive - inhibition), where the inhibition is a weighted sum of one-pole
// modes q <- (1 - leak) q + out.
//
// The exact law has modes that leak too slowly for float32. These "lasting" modes are kept in
// double and brought up to date once a span. Within it their inhibition is a straight line, plus a
// last ordinary mode that does not leak. The noise, too, is a straight line within a span.
// Equations and symbols: docs/equations/power_law.md.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.h"

namespace basilar {

inline constexpr int kSpanSteps = 50;
inline constexpr int kPaths = 2;
inline constexpr int kApproximateModes[kPaths] = {10, 4};
inline constexpr int kExactModes[kPaths] = {19, 11};
inline constexpr int kLastingModes = 22;

struct PathDesign {
  float immediate;  // the weight of the newest output
  // Those that leak most come first. A weight applies to a mode before its newest step.
  float leak[kExactModes[0]], keep[kExactModes[0]], weight[kExactModes[0]];
  // Over a span: what is left of a lasting mode, and of the outputs that it took in.
  double lasting_keep[kLastingModes], lasting_take[kLastingModes], lasting_weight[kLastingModes];
};

struct AdaptationDesign {
  bool exact;
  PathDesign paths[kPaths];

  int modes() const {
    return exact ? kExactModes[0] + kExactModes[1] : kApproximateModes[0] + kApproximateModes[1];
  }
};

// `fast_gain` is the fast path's factor; the slow path's is the same in both synapses.
AdaptationDesign design_adaptation(bool exact, double fast_gain);

struct alignas(64) AdaptationLanes {
  std::int32_t source[kLanes];  // the lane of the drive: it rises by 0 or 1 from each to the next
  float gain[kLanes];
  float offset[kLanes];
  float first_step[kLanes];
  float noise_deviation[kLanes];
  float noise[kLanes];  // at the end of the span
  struct Path {
    float line[kLanes], slope[kLanes];  // added to the drive
    float out[kLanes];
    float older_inhibition[kLanes];  // all but that of `out`
  } paths[kPaths];
};

struct AdaptationJob {
  const AdaptationDesign* design;
  AdaptationLanes* lanes;
  int fibers;
  float* modes;     // rows of kLanes: the fast path's, then the slow one's
  double* lasting;  // the same
  const float* drive;
  const float* constant;  // scales the offset. If null it is 1, and every fibre has begun.
  std::ptrdiff_t stride;
  float first_step;
  int position;  // in the span, which the steps must not leave
  int steps;
  const float* next_noise;  // at position 0: the noise at the span's end
  float* rate;              // rows of kLanes
  // For a backward pass, rows of kLanes: the sum of 1 if the fast path is above 0, and 2 if the
  // slow.
  float* active = nullptr;
};

template <Isa>
void adapt(const AdaptationJob& job);

// Inhibition is a linear filter, so the transpose is the same law with time reversed, in which a
// path passes what the forward one did. `drive` is the rate's gradient, and `rate` gets the
// drive's. It starts with the rows that the job points to, and goes back from them.
template <Isa>
void adapt_backward(const AdaptationJob& job);

}  // namespace basilar
