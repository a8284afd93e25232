// Equations and symbols: docs/equations/meddis1986.md.
#pragma once

#include "pipeline/block.h"
#include "runtime/dispatch.h"
#include "synapse/adapter/kernel.h"

namespace basilar {

// Rates are for each sample, and the stores are in units of the full pool.
struct MeddisCoefficients {
  float gain, offset, half_saturation;
  float release, replenish, reuptake, reprocess;
  float clearance;  // loss and reuptake
  float rate;       // spikes/s for each unit in the cleft
};

struct MeddisJob {
  MeddisCoefficients coefficients;
  float* pool;
  float* cleft;
  float* reprocessing;
  int lanes;
  int samples;
  Block input;
  Block rate;
  AdapterLanes* adapter;  // or null
};

template <Isa>
void run_meddis(const MeddisJob& job);

}  // namespace basilar
