// The kernels, each as the struct of its arguments. A kernel is a list of tasks, one for each warp.
// Warps share nothing and sum in a fixed order, so every run gives the same bits.
#pragma once

#include "basilar/nonlinearity.h"
#include "runtime/cuda/stream.h"
#include "sparse/baseline/baseline.h"
#include "sparse/controller.h"
#include "sparse/cuda/layout.h"

namespace basilar::cuda {

// A task a segment. Measures the sound with no spikes; the energy is NaN if a sample is not
// allowed.
struct Survey {
  Geometry geometry;
  Span<const Segment> segments;
  float largest_sample;
  Span<sparse::Statistics> statistics;
  Span<float> segment_peaks;  // set to zero
};

// A task a segment. Fills in all but the energy.
struct SumSegments {
  Geometry geometry;
  Span<const Segment> segments;
  Span<sparse::SegmentSums> sums;
};

// A task a segment. Its samples and knots lie at its own index in whole segments.
struct SubtractBaseline {
  Geometry geometry;
  Span<const Segment> segments;
  Span<const float> knots;
  Span<float> samples;
};

// A task a tile. Finds the drive, and puts the neurons at rest.
struct Project {
  Geometry geometry;
  Span<const Segment> segments;
  FilterBank atoms;  // a source is one phase of the samples within the stride
  Span<Quad> drive;
  Span<TileState> tiles;
  Span<float> segment_peaks;  // [segment][group]: the largest drive in that group or above it
  Span<unsigned> even_masks;
  Span<unsigned> odd_masks;
};

// A task for each 32 segments. Sets their ramps for an interval.
struct Control {
  int groups;
  Span<const Segment> segments;
  sparse::Controller controller;
  sparse::Interval interval;
  bool first_interval;
  Span<const float> segment_peaks;
  Span<const sparse::Level> levels;
  Span<const sparse::Statistics> statistics;
  Span<sparse::Ramp> ramps;
};

// A task a tile. One iteration of the LCA.
struct Iterate {
  Geometry geometry;
  Span<const Segment> segments;
  FilterBank inhibition;
  Nonlinearity nonlinearity;
  int iteration;
  float max_charge;  // of any uninhibited neuron after this iteration, as a part of its drive
  Span<const float> steps;
  Span<const float> segment_peaks;  // empty unless the upper groups may rest
  Span<const Quad> drive;
  Span<Quad> potential;
  Span<TileState> tiles;
  Span<const sparse::Ramp> ramps_before;
  Span<sparse::Ramp> ramps_after;
  Activity before;
  Activity after;
};

// A task a segment. Copies its spikes, but for as many of the weakest as its ramp drops.
struct Trim {
  Geometry geometry;
  Span<const Segment> segments;
  Span<const sparse::Ramp> ramps;
  Activity before;
  Activity after;
};

// A task a segment. Updates its error and its number of spikes.
struct Measure {
  Geometry geometry;
  Span<const Segment> segments;
  Atoms atoms;
  Activity activity;
  Span<sparse::Statistics> statistics;
};

struct SegmentSpikes {
  int segment;
  std::int64_t first_spike;
  std::int64_t first_sample;
};

// A task for each of `lists`. Writes a segment's spikes in order of sample, then channel.
struct Compact {
  Geometry geometry;
  Activity activity;
  Span<const SegmentSpikes> lists;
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
