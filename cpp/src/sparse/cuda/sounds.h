// The excerpts that are in the GPU's memory together: laid out, checked and projected.
#pragma once

#include <array>

#include "sparse/cuda/round.h"

namespace basilar::cuda {

class Sounds {
 public:
  Sounds(const Solver& solver, const Stream& stream, std::span<const Job> work);

  const std::span<const Job> jobs;
  std::vector<int> starts;                // the first segment of each job
  std::vector<sparse::Level> levels;      // of each segment
  std::vector<sparse::Statistics> whole;  // the same, before the baseline is taken out
  std::vector<float> knots;               // of the baseline, from each segment's start on; or none

  Buffer<Segment> segments;
  Buffer<Quad> drive;  // not written in tiles that cannot fire
  Buffer<TileState> tiles;
  Buffer<sparse::Statistics> statistics;
  Buffer<float> segment_peaks;
  std::array<Buffer<unsigned>, 2> masks;  // cleared, for even and odd iterations

 private:
  void lay_out();
  std::vector<sparse::Statistics> survey() const;
  void take_baseline(const sparse::BaselineRule& rule);
  void refuse_bad_samples(std::span<const sparse::Statistics> surveyed) const;
  std::vector<sparse::Level> find_levels(std::span<const sparse::Statistics> surveyed) const;

  const Solver& solver_;
  const Stream& stream_;
  std::vector<Segment> layout_;
  Buffer<float> staged_;
  Buffer<float> without_baseline_;
};

}  // namespace basilar::cuda
