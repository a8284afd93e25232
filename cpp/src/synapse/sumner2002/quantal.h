// The fibres of quantal release. See quantal_kernel.h for the method.
#pragma once

#include "runtime/aligned.h"
#include "synapse/sumner2002/design.h"

namespace basilar::sumner {

class QuantalFibers {
 public:
  QuantalFibers(const SumnerDesign& design, const StageSetup& setup);

  // Before the first block, for each lane.
  void start(int lane, const SteadyState& steady);

  // `chance` is that of each quantum in the pool to be released.
  void process(Block chance, int samples, const StageOutputs& outputs);

 private:
  void run_piece(const StageOutputs& outputs);
  int take_events(int count, const StageOutputs& outputs);
  void begin_span();

  AlignedVector<QuantalFiber> fibers_;  // by lane
  std::vector<int> lane_starts_;
  AlignedVector<float> totals_;
  AlignedVector<float> sums_;  // in tiles of kLanes lanes
  QuantalRound round_;
  decltype(&sum_hazards<Isa::sse2>) sum_hazards_ = BASILAR_SELECT(sum_hazards);
  void (*run_round_)(QuantalRound&) = BASILAR_SELECT(run_round);
};

}  // namespace basilar::sumner
