// Runs a plan over one sound, holding only a window of its cells.
//
// A plan is a list of passes over the cells. A pass needs the one before it finished a known number
// of cells ahead, so each keeps a frontier that far behind the last one's. Every order that
// respects this gives the same bits, which is why block sizes, tiles and threads cannot change a
// result.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "basilar/sparse_code.h"
#include "runtime/parallel.h"
#include "sparse/cell.h"

namespace basilar::lca {

class Sweep {
 public:
  // Both must outlive the sweep.
  Sweep(const CellSolver& solver, const Execution& execution);

  void push(std::span<const float> samples, SpikeList& spikes);
  CodeSummary finish(SpikeList& spikes);

 private:
  struct Pass {
    enum Kind { baseline, level, project, steering, iterate, trim, measure } kind;
    int lookahead;  // in cells
    int stage = 0;
    int iteration = 0;
    bool ends_stage = false;
    // The cells that the present advance covers.
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  void close_cell();
  void survey(std::int64_t index);
  void advance(SpikeList& spikes);
  void take_baseline(const Pass& pass);
  void follow_level(const Pass& pass);
  void steer_cells(const Pass& pass, std::int64_t begin, std::int64_t end);
  void run(const Pass& pass, std::int64_t block, Scratch& scratch);
  void collect(const Pass& last, SpikeList& spikes);

  Cell& at(std::int64_t cell) { return cells_[cell - first_cell_]; }
  std::int64_t cell_count() const { return first_cell_ + std::ssize(cells_); }

  const CellSolver& solver_;
  const Plan& plan_;
  const Execution& execution_;
  std::vector<Pass> passes_;
  std::deque<Cell> cells_;
  std::int64_t first_cell_ = 0;
  std::vector<CellEnergy> energies_;  // of every closed cell; 8 bytes each
  std::int64_t advanced_at_ = 0;
  bool finished_ = false;
  std::vector<Scratch> scratch_;
  CodeSummary summary_;
};

}  // namespace basilar::lca
