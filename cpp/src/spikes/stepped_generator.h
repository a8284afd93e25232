// Jackson's generator behind stepped rates, which come in groups of kLanes lanes.
#pragma once

#include "spikes/fibers.h"
#include "spikes/stepped_rate.h"

namespace basilar {

class SteppedGenerator {
 public:
  SteppedGenerator(const GeneratorDesign& design, const StageSetup& setup, int max_steps)
      : fs_(design.info().fs), fibers_(design, setup), sums_(max_steps) {}

  // In the order of the groups.
  void add(int group, int lane, TrainLabel label, const StageSetup& setup);

  void run(int group, const SteppedRate& rate, std::vector<Firing>& spikes);

 private:
  struct Group {
    double sums[kLanes];  // of the rate before the block's first step
    int first, end;       // fibres
    int lanes;
  };

  double fs_;
  GeneratorFibers fibers_;
  RateSums sums_;
  std::vector<Group> groups_;
};

}  // namespace basilar
