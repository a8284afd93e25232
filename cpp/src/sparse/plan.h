// A solver's options, checked and turned into numbers that any back end can run.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "basilar/sparse_code.h"
#include "sparse/baseline.h"
#include "sparse/level.h"
#include "sparse/steering.h"

namespace basilar::lca {

// Frame m starts at sample m * stride. Cell c holds the `cell_frames` frames from
// (c - 1) * cell_frames on and as many strides of samples, so cell 0 is the padding before the
// sound. A cell is at least as long as an atom: spikes reach only the cells on either side.
struct Grid {
  int length;
  int stride;
  int cell_frames;
  bool pad;

  int cell_samples() const { return cell_frames * stride; }
  std::int64_t first_frame_of(std::int64_t cell) const { return (cell - 1) * cell_frames; }
  std::int64_t cells(std::int64_t samples) const {
    return 1 + (samples + cell_samples() - 1) / cell_samples();
  }

  // The frames that may fire are [begin_frame, end_frame), if any.
  std::int64_t begin_frame() const { return pad ? -((length - 1) / stride) : 0; }
  std::int64_t end_frame(std::int64_t samples) const {
    const std::int64_t last_start = samples - (pad ? 1 : length);
    return last_start < 0 ? begin_frame() : last_start / stride + 1;
  }
};

enum class Method { competition, pursuit };

struct Plan {
  Grid grid;
  Method method;
  Nonlinearity nonlinearity;
  std::vector<float> steps;  // one a channel; unused by pursuit
  float favour;              // pursuit picks an atom again at a correlation this many times smaller
  std::vector<Stage> stages;
  Steering steering;
  LevelWindows level_windows;
  std::optional<BaselineRule> baseline;
  bool trace;

  int iterations() const {
    int sum = 0;
    for (const Stage& stage : stages) sum += stage.iterations;
    return sum;
  }
  bool follows_level() const { return steering.aim != Aim::threshold; }
};

Plan make_plan(const Dictionary& dictionary, const EncodeOptions& options,
               const Execution& execution = {});

}  // namespace basilar::lca
