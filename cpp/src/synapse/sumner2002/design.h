#pragma once

#include "basilar/sumner2002.h"
#include "pipeline/model.h"
#include "synapse/sumner2002/kernel.h"
#include "synapse/sumner2002/quantal_kernel.h"

namespace basilar::sumner {

enum PortIndex { kRatePort, kIhcPort, kReleasesPort, kSpikesPort };

struct FiberType {
  double g_ca, c_thr;  // in the units of constants.h
  int full_pool;
};

struct SteadyState {
  double gate, calcium, pool, cleft, store;
};

struct SumnerDesign final : Design {
  SumnerDesign(const Sumner2002& parameters, const Upstream& upstream);

  std::unique_ptr<Stage> open(const StageSetup& setup) const override;
  std::int64_t most_spikes(int port, std::int64_t samples) const override;

  // At this distance from the resting potential.
  SteadyState steady_state(double potential) const;

  FiberType type;
  bool takes_velocity, filtered;
  std::vector<double> input_gain;  // by channel
  Coefficients coefficients;

  int fibers, trials;
  QuantalCoefficients quantal;
};

}  // namespace basilar::sumner
