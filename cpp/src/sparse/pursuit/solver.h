// Matching pursuit (Mallat and Zhang 1993).
#pragma once

#include "sparse/segment.h"

namespace basilar::sparse {

class PursuitSolver final : public SegmentSolver {
 public:
  using SegmentSolver::SegmentSolver;

  void iterate(SegmentSpan block, int iteration, Scratch& scratch) const override;

 private:
  const std::vector<Spike>& untrimmed(const Segment& segment, int) const override {
    return segment.picked;
  }
  void pursue(SegmentSpan three, int iteration, Scratch& scratch) const;
};

}  // namespace basilar::sparse
