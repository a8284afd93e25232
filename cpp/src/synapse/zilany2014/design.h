#pragma once

#include "basilar/zilany2014_synapse.h"
#include "spikes/fibers.h"
#include "synapse/power_law/design.h"

namespace basilar {

class ZilanySynapseDesign final : public PowerLawDesign {
 public:
  ZilanySynapseDesign(const Zilany2014Synapse& p, const Upstream& upstream);

  std::unique_ptr<Stage> open(const StageSetup& setup) const override;
  std::unique_ptr<BackwardPass> open_backward(const StageSetup& setup) const override;

  std::int64_t most_spikes(int port, std::int64_t samples) const override {
    return generator.most_spikes(port, samples);
  }

  int drive_of(int fiber) const override;
  FiberInput input_of(int channel, int ear, int fiber) const override;

  const std::vector<int> types;
  const GeneratorDesign generator;

 private:
  const FiberChoice& choice_;
};

}  // namespace basilar
