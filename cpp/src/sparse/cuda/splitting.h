// Cuts sounds into excerpts that fit in the GPU's memory.
//
// A segment's code depends on the sound no more than a known number of segments away. So an excerpt
// is solved as a sound of its own, with that margin at each cut, and the margins are thrown away:
// the segments between them have the very bits that the whole sound would give.
#pragma once

#include <cstdint>

#include "sparse/schedule.h"

namespace basilar::cuda {

// Segments are those of the whole sound.
struct Excerpt {
  std::int64_t first_segment;  // which stands for the padding before the excerpt
  std::int64_t kept_begin;
  std::int64_t kept_end;
  std::int64_t first_sample;
  std::int64_t samples;
};

class Splitter {
 public:
  // Up to `bytes` of the GPU are used. The host would rather not hold over `host_samples`.
  Splitter(const sparse::Schedule& schedule, std::int64_t bytes_per_segment,
           std::int64_t max_segments, std::int64_t bytes, std::int64_t host_samples);

  // The segments of one excerpt at most, and of several that are solved together.
  std::int64_t capacity() const { return capacity_; }
  std::int64_t batch_capacity() const { return batch_capacity_; }

  // The first sample that an excerpt needs to keep segments from `kept_begin` on.
  std::int64_t first_sample(std::int64_t kept_begin) const;

  // The longest excerpt that keeps segments from `kept_begin` on, of a sound of `samples`.
  Excerpt cut(std::int64_t kept_begin, std::int64_t samples) const;

 private:
  sparse::Grid grid_;
  std::int64_t margin_;
  std::int64_t bytes_per_segment_;
  std::int64_t capacity_, batch_capacity_;
};

}  // namespace basilar::cuda
