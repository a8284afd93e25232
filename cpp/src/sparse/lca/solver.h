// The locally competitive algorithm (Rozell et al. 2008). Equations: docs/equations/lca.md.
#pragma once

#include "sparse/segment.h"

namespace basilar::sparse {

class LcaSolver final : public SegmentSolver {
 public:
  LcaSolver(const Dictionary& dictionary, const EncodeOptions& options, const Execution& execution);

  void iterate(SegmentSpan block, int iteration, Scratch& scratch) const override;

 private:
  const std::vector<Spike>& untrimmed(const Segment& segment, int iteration) const override {
    return segment.fired[iteration % 2];
  }
  void set_drive(Segment& segment, const float* drive) const override;
  int awake_groups(const Segment& segment) const;
  void integrate(Segment& segment, const float* inhibition, int iteration, Scratch& scratch) const;
  void wake(Segment& segment, int groups, int iteration) const;

  const InhibitionView& table_;
  AlignedVector<float> steps_;     // of each lane
  std::vector<float> max_charge_;  // after each iteration
};

}  // namespace basilar::sparse
