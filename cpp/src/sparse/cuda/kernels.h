// The kernels, each as the struct of its arguments. A kernel is a list of tasks, one for each warp.
// Warps share nothing and sum in a fixed order, so every run gives the same bits.
#pragma once

#include "basilar/nonlinearity.h"
#include "runtime/cuda/stream.h"
#include "sparse/baseline.h"
#include "sparse/cuda/layout.h"
#include "sparse/steering.h"

namespace basilar::cuda {

// A task a cell. Tallies the sound with no spikes; the energy is NaN if a sample is not allowed.
struct Survey {
  Geometry geometry;
  Span<const Cell> cells;
  float largest_sample;
  Span<lca::Tally> tallies;
  Span<float> cell_peaks;  // set to zero
};

// A task a cell. Fills in all but the energy.
struct SumCells {
  Geometry geometry;
  Span<const Cell> cells;
  Span<lca::CellSums> sums;
};

// A task a cell. Its samples and knots lie at its own index in whole cells.
struct SubtractBaseline {
  Geometry geometry;
  Span<const Cell> cells;
  Span<const float> knots;
  Span<float> samples;
};

// A task a tile. Finds the drive, and puts the neurons at rest.
struct Project {
  Geometry geometry;
  Span<const Cell> cells;
  FilterBank atoms;  // a source is one phase of the samples within the stride
  Span<Quad> drive;
  Span<TileState> tiles;
  Span<float> cell_peaks;  // [cell][group]: the largest drive in that group or above it
  Span<unsigned> even_masks;
  Span<unsigned> odd_masks;
};

// A task for each 32 cells. Sets their ramps for a stage.
struct Steer {
  int groups;
  Span<const Cell> cells;
  lca::Steering steering;
  lca::Stage stage;
  bool first_stage;
  Span<const float> cell_peaks;
  Span<const lca::Level> levels;
  Span<const lca::Tally> tallies;
  Span<lca::Ramp> ramps;
};

// A task a tile. One iteration of the LCA.
struct Iterate {
  Geometry geometry;
  Span<const Cell> cells;
  FilterBank inhibition;
  Nonlinearity nonlinearity;
  int iteration;
  float max_charge;  // of any uninhibited neuron after this iteration, as a part of its drive
  Span<const float> steps;
  Span<const float> cell_peaks;  // empty unless the upper groups may rest
  Span<const Quad> drive;
  Span<Quad> potential;
  Span<TileState> tiles;
  Span<const lca::Ramp> ramps_before;
  Span<lca::Ramp> ramps_after;
  Activity before;
  Activity after;
};

// A task a cell. Copies its spikes, but for as many of the weakest as its ramp drops.
struct Trim {
  Geometry geometry;
  Span<const Cell> cells;
  Span<const lca::Ramp> ramps;
  Activity before;
  Activity after;
};

// A task a cell. Updates its error and its number of spikes.
struct Measure {
  Geometry geometry;
  Span<const Cell> cells;
  Atoms atoms;
  Activity activity;
  Span<lca::Tally> tallies;
};

struct CellSpikes {
  int cell;
  std::int64_t first_spike;
  std::int64_t first_sample;
};

// A task for each of `lists`. Writes a cell's spikes in order of sample, then channel.
struct Compact {
  Geometry geometry;
  Activity activity;
  Span<const CellSpikes> lists;
  Span<std::int32_t> channel;
  Span<std::int64_t> sample;
  Span<float> amplitude;
};

struct SpikeBatch {
  Span<const std::int32_t> channel;
  Span<const std::int64_t> sample;
  Span<const float> amplitude;
  Span<const std::int64_t> clip_starts;  // and the end of the last clip
};

// A task for each 32 spikes. Raises `faults[0]` to the greatest Fault found.
struct CheckSpikes {
  enum Fault { none, bad_amplitude, bad_channel, bad_order };
  SpikeBatch spikes;
  int channels;
  Span<int> faults;
};

// A task for each run of kRunSamples in each row of `sounds`.
struct Decode {
  SpikeBatch spikes;
  Atoms atoms;
  Span<const std::int64_t> clip_samples;
  std::int64_t first_sample;
  std::int64_t row_samples;
  Span<float> sounds;
};

template <class Kernel>
void launch(const Stream& stream, std::int64_t tasks, const Kernel& kernel);

}  // namespace basilar::cuda
