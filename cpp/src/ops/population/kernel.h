// A weighted sum over fibres and channels whose bits do not depend on how the channels are grouped.
//
// Each channel's sum over its fibres is rounded to a multiple of one small power of two. Float64
// adds such multiples exactly, so shards can add theirs in any order.
#pragma once

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar {

struct ChannelSumJob {
  const float* weights;  // [fiber][lane], 0 in the padding
  int fibers, lanes;
  Block input;     // each sum takes `fibers` planes
  int sums;        // samples times the planes of the output
  double rounder;  // added and taken away again, it does the rounding
  double* result;
};

template <Isa>
void sum_channels(const ChannelSumJob& job);

}  // namespace basilar
