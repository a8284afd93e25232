// Triggered temporal integration of one channel, with time in the vector lanes.
// Equations and symbols: docs/equations/sai.md.
#pragma once

#include "runtime/dispatch.h"

namespace basilar {

struct SaiShape {
  int lags, future_lags, window, triggers, hop;
};

struct SaiJob {
  SaiShape shape;
  const float* weights;  // of the search, aligned, and padded with zeros to a multiple of kLanes
  int fallback;          // the trigger's place in a window that has no positive sample
  const float* end;      // of the signal so far; kLanes finite values follow
  float* image;          // aligned, and padded to a multiple of kLanes
};

template <Isa>
void blend_frame(const SaiJob& job);

// Rows of one channel, laid out as in its SaiJob. The padding of the first two is zero.
struct SaiGradients {
  const float* frame;
  float* image;  // after the frame; it becomes that before
  float* end;    // added to
};

// job.image is the frame that blend_frame() gave, and is only read.
template <Isa>
void blend_frame_backward(const SaiJob& job, const SaiGradients& grad);

}  // namespace basilar
