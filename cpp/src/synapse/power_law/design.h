// What the synapses of 2014 and 2018 share: a hair cell's potential becomes a drive at the working
// rate, which the power law turns into each fibre's rate at 10 kHz.
#pragma once

#include "basilar/calibration.h"
#include "basilar/fibers.h"
#include "cochlea/zilany/low_pass.h"
#include "pipeline/model.h"
#include "synapse/fiber_group.h"
#include "synapse/power_law/adaptation_kernel.h"
#include "synapse/power_law/decimator.h"

namespace basilar {

enum PowerLawPort { kSpikesPort, kRatePort, kMeanRatePort, kVarRatePort };

void power_law_fields(PowerLaw& law, bool& noise, Fields& field);
double power_law_rate(double fs);

struct PowerLawSettings {
  int fibers;
  std::vector<FiberRun> fiber_runs;
  int max_trains;  // that fit in a few gigabytes
  int drives;      // in each ear: signals that its fibres share
  PowerLaw law;
  bool noise;
  double fast_gain;
  double tail_slope;  // of a fibre's offset, after the last sample
  Calibration calibration;
  double threshold_motion, threshold_volts;  // a_S, before and after the hair cell
};

// A fibre's input to the power law is gain * drive + offset, and noise on the fast path.
struct FiberInput {
  double gain, offset, noise_deviation;
};

class PowerLawDesign : public Design {
 public:
  PowerLawDesign(const PowerLawSettings& settings, const Upstream& upstream);

  int block(const std::array<bool, kMaxPorts>& wanted) const final;
  std::int64_t given(std::int64_t samples, bool flushed) const final;
  int max_given(int samples) const final;

  virtual int drive_of(int /*fiber*/) const { return 0; }
  virtual FiberInput input_of(int channel, int ear, int fiber) const = 0;

  // In samples, whatever their rate.
  int lead_in(int channel) const;

  const PowerLawSettings settings;
  const ResamplingFilter filter;
  const AdaptationDesign adaptation;
  const LowPass hair_cell;
  FiberPlanes planes;
  bool takes_motion, filtered;
  double input_gain;
};

}  // namespace basilar
