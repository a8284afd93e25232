// The excerpts that are in the GPU's memory together: laid out, checked and projected.
#pragma once

#include <array>

#include "sparse/cuda/round.h"

namespace basilar::cuda {

class Sounds {
 public:
  Sounds(const Solver& solver, const Stream& stream, std::span<const Job> work);

  const std::span<const Job> jobs;
  std::vector<int> starts;         // the first cell of each job
  std::vector<lca::Level> levels;  // of each cell
  std::vector<lca::Tally> whole;   // the same, before the baseline is taken out
  std::vector<float> knots;        // of the baseline, from each cell's start on; or none

  Buffer<Cell> cells;
  Buffer<Quad> drive;  // not written in tiles that cannot fire
  Buffer<TileState> tiles;
  Buffer<lca::Tally> tallies;
  Buffer<float> cell_peaks;
  std::array<Buffer<unsigned>, 2> masks;  // cleared, for even and odd iterations

 private:
  void lay_out();
  std::vector<lca::Tally> survey() const;
  void take_baseline(const lca::BaselineRule& rule);
  void refuse_bad_samples(std::span<const lca::Tally> surveyed) const;
  std::vector<lca::Level> find_levels(std::span<const lca::Tally> surveyed) const;

  const Solver& solver_;
  const Stream& stream_;
  std::vector<Cell> layout_;
  Buffer<float> staged_;
  Buffer<float> without_baseline_;
};

}  // namespace basilar::cuda
