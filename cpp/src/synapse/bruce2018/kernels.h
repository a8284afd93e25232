// Equations and symbols: docs/equations/bruce2018.md.
#pragma once

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar {

// In place, for one plane: sign(V) |W(V)|^0.9, where `mapping` is a Bruce2018::Mapping.
struct MappingJob {
  int mapping;
  Block volts;
  int channels, samples;
};

// The mean and variance of the firing rate. All signals are tiles.
struct AnalyticJob {
  const float *rate, *redock;
  const float *t_abs, *t_rel;  // of each lane
  int fibers, samples;
  float *mean, *variance;  // the latter may be null
};

template <Isa>
void map_volts(const MappingJob& job);

template <Isa>
void analytic_rates(const AnalyticJob& job);

}  // namespace basilar
