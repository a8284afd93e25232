// The kernels of learning, as in sparse/cuda/kernels.h. The method is that of
// sparse/learning/adjoint.h.
//
// All clips have one length. Arrays over neurons start as zeros, which stay where none can fire.
#pragma once

#include "sparse/cuda/kernels.h"

namespace basilar::cuda {

struct Clips {
  Geometry geometry;
  Span<const Segment> segments;
  int segments_each;
  int channels;
  int first_frame;  // of those that may fire, from the start of a clip's first segment
  int frames;
};

// A caller's array over the neurons that may fire: [clip][frame][channel], or else
// [clip][channel][frame]. An empty one is read as zeros.
template <class T>
struct Dense {
  Span<T> values;
  bool time_first;
};

struct Firing {
  Span<const float> thresholds;  // of each segment
  Nonlinearity nonlinearity;
};

// A task a tile. Takes potentials, and finds their spikes.
struct Import {
  Clips clips;
  Dense<const float> source;
  Firing firing;
  float largest;
  Span<int> faults;  // the first is set if a value is NaN or over `largest`
  Span<Quad> potential;
  Activity activity;
};

// A task a tile. Gives out quads; those whose bits are clear as zeros, if there are masks.
struct Export {
  Clips clips;
  Activity source;
  Dense<float> target;
};

// A task a tile. One iteration of the paper's, in as far as its outputs are not empty.
struct Advance {
  Clips clips;
  FilterBank inhibition;
  Firing firing;
  float step;
  Span<const Quad> drive;
  Span<Quad> potential;
  Activity before;
  Activity after;
  Span<double> losses;  // each tile adds its share of the loss of `before`
  Span<Quad> change;    // of the potential
};

// A task a clip. Adds to its tiles' shares the loss that it would have with no spikes.
struct SumLosses {
  Span<const double> shares;
  Span<const sparse::Statistics> statistics;
  int iterations;
  Span<float> losses;
};

// The gradient at the potentials, times the step.
struct Adjoint {
  Span<Quad> quads;
  Span<int> live;  // of each tile: whether any is not zero
};

// A task a tile. Takes the adjoint back through one iteration.
struct StepBack {
  Clips clips;
  FilterBank inhibition;
  float step;
  Span<const float> grad_losses;
  Dense<const float> grad_coefficients;
  Activity activity;
  Adjoint later;  // empty for the last iteration before a cut
  Adjoint earlier;
  Span<Quad> tape;  // in: Advance's change. Out: what this iteration's spikes are correlated with
  Span<Quad> grad_drive;
  bool convolved;  // `earlier` comes in holding G - I times `later`
};

// A task for each run of kRunSamples in each clip.
struct ToSounds {
  Clips clips;
  Atoms atoms;
  int iterations;
  Span<const float> grad_losses;
  Span<const Quad> grad_drive;
  Span<float> grad_sounds;
};

// Cross-correlations of some inputs with the neurons, as [input][lag][lane].
struct Lags {
  int inputs;
  int before;  // quads of lags under zero
  int tiles;   // of kTileFrames lags
  int lanes;

  __host__ __device__ std::int64_t size() const {
    return std::int64_t{inputs} * tiles * kTileFrames * lanes;
  }
  __device__ std::int64_t index(int input, int lag, int lane) const {
    return (std::int64_t{input} * tiles * kTileFrames + before * kQuadFrames + lag) * lanes + lane;
  }
};

// Each clip is cut into parts with sums of their own, so that no two warps add to one value.
struct Correlation {
  Lags lags;
  int parts_each;
  int part_quads;
  Span<float> sums;  // [clip][part], then as `lags`

  // One for each input, tile of lags and group of each part.
  std::int64_t tasks() const { return sums.size / (kTileFrames * kGroupChannels); }
};

// Arrays over neurons for a number of iterations, end to end, and used in turn.
struct History {
  Activity all;
  int slots;
  std::int64_t words;  // of each

  __host__ __device__ Activity at(int iteration) const {
    const std::int64_t first = iteration % slots * words;
    return {all.masks.part(first, words), all.quads.part(first * kWarp, words * kWarp)};
  }
};

// Adds the spikes of iterations [first, first + count), each against its array on the tape.
struct CorrelateSpikes {
  Clips clips;
  Correlation correlation;
  History history;
  int first;
  int count;
  Span<const Quad> tape;
};

// The inputs are the phases of the samples within the stride.
struct CorrelateSamples {
  Clips clips;
  Correlation correlation;
  Span<const Quad> grad_drive;
};

// A task for each 32 totals. Adds the parts in their order.
struct SumParts {
  Span<const float> parts;
  Span<double> totals;
};

// A task for each run of kRunSamples in each atom.
struct ToAtoms {
  Geometry geometry;
  Atoms atoms;
  Lags spike_lags;
  Span<const double> spike_correlation;  // minus the gradient at DᵀD
  Lags sample_lags;
  Span<const double> sample_correlation;
  Span<float> grad_atoms;
};

}  // namespace basilar::cuda
