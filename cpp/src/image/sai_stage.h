#pragma once

#include <memory>

#include "image/sai_kernel.h"
#include "pipeline/stage.h"

namespace basilar {

// How many of the latest samples a frame can read.
inline double reach_of(const SaiShape& shape) {
  return shape.lags - 1.0 + shape.window + (shape.triggers - 1.0) * (shape.window / 2);
}

// Rows that are an odd number of cache lines apart do not evict each other.
inline std::ptrdiff_t odd_lines(int floats) { return padded(floats) | kLanes; }

// Those latest samples, in a stage of design_sai().
const float* latest_samples(const Stage& stage, int plane, int channel);

// Runs such a stage for a backward pass. Frame after frame, `images` gets each channel's image in a
// row of odd_lines(lags).
int record_images(Stage& stage, const Block& input, int samples, float* images);

std::unique_ptr<BackwardPass> open_sai_backward(const SaiJob& job, int planes,
                                                const StageSetup& setup);

// `info` describes the input, and `source` is its port.
std::unique_ptr<Design> design_sai(const SaiShape& shape, StageInfo info, const Port& source);

}  // namespace basilar
