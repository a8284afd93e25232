// mean <- mean + step (|frame| - mean), from the first frame on
// pcen = (|frame| / (floor + mean)^gain + bias)^power - bias^power
// Its reference is pcen in basilar/reference/normalize.py.
#pragma once

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar {

struct PcenCoefficients {
  float step, gain, bias, power, floor;
  float offset;  // bias^power
};

struct PcenJob {
  PcenCoefficients c;
  int lanes, frames;
  bool starts;  // the stream
  Block input;
  float* means;  // a row for each frame, or null
};

template <Isa>
void run_pcen(const PcenJob& job, float* mean, const Block& output);

// Reads the job's means, and adds to grad_input.
template <Isa>
void run_pcen_backward(const PcenJob& job, float* grad_mean, const Block& grad_output,
                       const Block& grad_input);

}  // namespace basilar
