// Fractional Gaussian noise with a Hurst index of 0.9, drawn at 10 Hz and interpolated to knots
// 5 ms apart. A sum of first-order processes gives its autocovariance to 0.63% for 28 hours.
#pragma once

#include "ops/kaiser.h"
#include "runtime/dispatch.h"
#include "runtime/random.h"

namespace basilar {

inline constexpr int kKnotsPerDraw = 20;
inline constexpr int kNoiseTaps = 2 * kKaiserSincReach;

struct NoiseDesign {
  // For each process: its deviation, how much of it lasts to the next draw, and what is added.
  double deviation[kLanes], memory[kLanes], renewal[kLanes];
  float taps[kKnotsPerDraw][kNoiseTaps];
};

const NoiseDesign& noise_design();

struct FiberNoise {
  Random random;
  int knot;  // the next one; the noise is 0 while this is negative
  float draws[kNoiseTaps] = {};
  double processes[kLanes] = {};
};

// The value at the next knot, for each of `count` fibres.
template <Isa>
void next_noise(const NoiseDesign& design, FiberNoise* fibers, int count, float* values);

}  // namespace basilar
