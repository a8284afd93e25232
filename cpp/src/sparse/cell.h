// One cell of a sound on the CPU, and the operations that a solver is made of.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ops/samples_kernel.h"
#include "runtime/aligned.h"
#include "sparse/dictionary/tables.h"
#include "sparse/kernels.h"
#include "sparse/plan.h"

namespace basilar::lca {

struct Cell {
  std::vector<float> samples;  // fewer than a whole cell at the ends of the sound
  double energy = 0;           // of these, which are without the baseline
  double whole_energy = 0;
  CellSums sums = {};
  int turn = 0;       // the parity of the iterations in which pursuit picks here
  Range frames = {};  // those that may fire
  Level level = {};
  Ramp ramp = {};

  AlignedVector<float> drive;      // pursuit turns it into the correlation with the residual
  AlignedVector<float> potential;  // of the groups that are awake, once a spike is near
  AlignedVector<float> weight;     // of each neuron's score in pursuit
  float drive_peak = 0;
  std::vector<float> upper_peaks;  // the same from the highest group down, for those still at rest
  float best_score = 0;

  // Neighbours may be one iteration or stage behind, so these go by its parity.
  std::array<std::vector<Spike>, 2> fired;
  std::array<Tally, 2> tally;

  std::vector<Spike> picked;                  // by pursuit so far, in order
  std::optional<std::vector<Spike>> trimmed;  // what is left without the weakest
  std::vector<Tally> trace;
};

// The cells that are computed together, between their two neighbours: null at the sound's ends.
using Block = std::span<Cell* const>;

// One thread's working space.
struct Scratch {
  AlignedVector<float> samples, phases, neurons, taken, peaks;
  FastConvolution::Scratch fourier;
  std::vector<Spike> near, fired, merged;
  std::vector<std::pair<float, int>> strengths;
  std::vector<std::uint16_t> flags;
  std::vector<Cell*> block;
};

class CellSolver {
 public:
  CellSolver(const Dictionary& dictionary, const EncodeOptions& options,
             const Execution& execution);

  const Plan& plan() const { return plan_; }
  std::int64_t bytes_a_cell() const { return 4 * (2 * neurons_ + plan_.grid.cell_samples()); }
  // Roughly, for choosing how many threads to start.
  double seconds_an_iteration() const { return 4e-10 * neurons_; }

  // Blocks start at multiples of this many cells.
  int cells_a_block() const { return cells_a_block_; }

  // Its place in a cell's arrays.
  int neuron(int frame, unsigned channel) const {
    return (channel / kLanes * plan_.grid.cell_frames + frame) * kLanes + channel % kLanes;
  }

  void project(Block block, Scratch& scratch) const;

  // The neighbours must have finished the iteration before this one, and not the one after.
  void iterate(Block block, int iteration, Scratch& scratch) const;

  // Drops as many of the spikes of `iteration` as the ramp says. It can be done over.
  void trim(Cell& cell, std::int64_t index, int iteration, Scratch& scratch) const;

  // A cell's error and spike count after `iteration`, which it and the one before have finished.
  Tally measure(const Cell* before, const Cell& cell, int iteration, Scratch& scratch) const;

  const std::vector<Spike>& spikes(const Cell& cell, int iteration) const;

  double energy(std::span<const float> samples) const;

 private:
  const std::vector<Spike>& untrimmed(const Cell& cell, int iteration) const;
  void compete(Block block, int iteration, Scratch& scratch) const;
  int awake_groups(const Cell& cell) const;
  void integrate(Cell& cell, const float* inhibition, int iteration, Scratch& scratch) const;
  void wake(Cell& cell, int groups, int iteration) const;
  void set_drive(Cell& cell, const float* drive) const;
  void pursue(Block three, int iteration, Scratch& scratch) const;
  void gather_fired(Block block, int iteration, Scratch& scratch) const;
  const float* inhibition_by_table(Block three, int iteration, Scratch& scratch) const;

  const Dictionary dictionary_;
  const Plan plan_;
  const AtomsView& atoms_;
  const InhibitionView& table_;
  const FastConvolution& fast_;
  const Kernels kernels_ = select_kernels();
  decltype(&measure_samples<Isa::sse2>) measure_samples_ = BASILAR_SELECT(measure_samples);
  const int neurons_;
  const int cells_a_block_;
  const bool upper_may_rest_;
  AlignedVector<float> steps_;     // of each lane
  std::vector<float> max_charge_;  // after each iteration
};

}  // namespace basilar::lca
