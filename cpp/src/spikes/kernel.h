// Both generators work by thinning, so that no work is done for each sample of each fibre.
//
// With x the rate times the sample period and W the recovery, a sample holds a spike with the
// chance p = x W (Zhang) or 1 - exp(-x W) (Jackson). A hazard h, shared by the fibres of a channel,
// makes it a candidate with the chance q = 1 - exp(-h) >= p, and a candidate fires with the chance
// p / q.
// Equations and symbols: docs/equations/generators.md.
#pragma once

#include <cstdint>

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar {

enum class SpikeLaw { zhang, jackson };

// Times are in samples.
struct SpikeCoefficients {
  SpikeLaw law;
  float period;  // s
  float weight[2];
  float log_decay[2];  // of each recovery term in one sample
};

// For kLanes lanes, sums[n * kLanes + lane] becomes the sum of all hazards up to sample n.
struct HazardJob {
  const float* rate;
  std::ptrdiff_t stride;
  int samples;
  double* totals;  // before the block; updated
  double* sums;
};

// For a tile of steps with straight lines between them, row m of `sums` becomes the sum of the
// rate over all samples before step m. Row 0 is given.
struct StepSumJob {
  const float* steps;
  int count, spacing, fibers;
  double* sums;
};

struct alignas(64) Candidates {
  static constexpr int kCapacity = 256;

  float rate[kCapacity];
  float age[kCapacity];                           // since the dead time ended
  std::int32_t toss[kCapacity], draw[kCapacity];  // 31 random bits each
  // Results.
  float margin[kCapacity];  // positive if it fires
  float wait[kCapacity];    // the hazard to pass before the fibre's next candidate
};

template <Isa>
void sum_hazards(const SpikeCoefficients& coefficients, const HazardJob& job);

template <Isa>
void sum_steps(const StepSumJob& job);

template <Isa>
void judge_candidates(const SpikeCoefficients& coefficients, Candidates& candidates, int count);

}  // namespace basilar
