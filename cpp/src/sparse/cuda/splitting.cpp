#include "sparse/cuda/splitting.h"

#include <algorithm>
#include <cmath>

#include "basilar/cuda.h"
#include "runtime/error.h"

namespace basilar::cuda {
namespace {

// Lengths of an excerpt, in margins, of which two are thrown away.
constexpr int kShortestExcerpt = 3;
constexpr int kShortestGoodExcerpt = 6;  // the host's memory alone never makes one shorter
constexpr int kPreferredExcerpt = 20;

// Larger rounds of short clips gain nothing, and would crowd out the program's other work.
constexpr std::int64_t kBatchBytes = std::int64_t{2} << 30;

std::int64_t margin_segments(const sparse::Schedule& schedule) {
  // The false padding, projection and the last measurement reach one segment each.
  std::int64_t segments = 3 + schedule.iterations();
  if (schedule.baseline) segments += schedule.baseline->lookahead();
  if (schedule.follows_level()) segments += schedule.level_windows.lookahead();
  if (uses_feedback(schedule.controller)) {
    segments += std::ssize(schedule.intervals) * (schedule.controller.window + 1);
  } else if (schedule.controller.start_of_peak > 0) {
    segments += schedule.controller.window;
  }
  return segments;
}

}  // namespace

Splitter::Splitter(const sparse::Schedule& schedule, std::int64_t bytes_per_segment,
                   std::int64_t max_segments, std::int64_t bytes, std::int64_t host_samples)
    : grid_(schedule.grid),
      margin_(margin_segments(schedule)),
      bytes_per_segment_(bytes_per_segment) {
  const std::int64_t batch = kBatchBytes / bytes_per_segment;
  capacity_ = std::min(
      {max_segments, bytes / bytes_per_segment, std::max(batch, kPreferredExcerpt * margin_),
       std::max(host_samples / grid_.segment_samples(), kShortestGoodExcerpt * margin_)});
  batch_capacity_ = std::min(capacity_, batch);
}

std::int64_t Splitter::first_sample(std::int64_t kept_begin) const {
  return std::max<std::int64_t>(0, kept_begin - margin_) * grid_.segment_samples();
}

Excerpt Splitter::cut(std::int64_t kept_begin, std::int64_t samples) const {
  const std::int64_t first = first_sample(kept_begin),
                     first_segment = first / grid_.segment_samples();
  const std::int64_t segments = grid_.segments(samples);
  if (segments - first_segment <= capacity_) {
    return {first_segment, kept_begin, segments, first, samples - first};
  }
  if (capacity_ < kShortestExcerpt * margin_) {
    const std::int64_t needed = std::min(segments, kShortestExcerpt * margin_) * bytes_per_segment_;
    const auto megabytes = [](std::int64_t bytes) {
      return std::ceil(100.0 * bytes / (1 << 20)) / 100;
    };
    throw OutOfMemory(concat("this sound needs ", megabytes(needed),
                             " MB of GPU memory even when split, and ",
                             megabytes(capacity_ * bytes_per_segment_),
                             " MB can be used; free some, or use fewer channels or iterations"));
  }
  return {first_segment, kept_begin, first_segment + capacity_ - margin_, first,
          (capacity_ - 1) * grid_.segment_samples()};
}

}  // namespace basilar::cuda
