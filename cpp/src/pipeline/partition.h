// Cuts the kept channels into shards. Shards are independent of each other, which is how one sound
// uses several threads, and how a wide bank stays in the cache.
#pragma once

#include "pipeline/plan.h"

namespace basilar {

struct ShardRange {
  int offset;  // of its first channel among the kept ones
  std::span<const int> channels;
  TrainCut cut;
  bool runs_all;  // every stage has all channels, in any order, and only the sinks choose
};

// Into how many shards to cut each of `clips` clips, for so many threads.
int count_shards(const Plan& plan, int threads, std::size_t clips);

ShardRange cut_shard(const Plan& plan, int index, int count);

}  // namespace basilar
