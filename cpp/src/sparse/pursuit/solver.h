// Matching pursuit over the segments of a whole sound.
#pragma once

#include "sparse/segment.h"

namespace basilar::sparse {

class PursuitSolver final : public SegmentSolver {
 public:
  PursuitSolver(const Dictionary& dictionary, const EncodeOptions& options,
                const Execution& execution);

  int segments_per_block() const override { return 1; }
  void weigh(SegmentSpan window, int centre) const override;
  void iterate(SegmentSpan three, int iteration, Scratch& scratch) const override;

 private:
  const std::vector<Spike>& untrimmed(const Segment& segment, int) const override {
    return segment.picked;
  }
  void set_drive(Segment& segment, const float* drive) const override;
  Correlations correlations(Segment& segment) const;

  const Overlaps& overlaps_;
  const int pitch_;
};

}  // namespace basilar::sparse
