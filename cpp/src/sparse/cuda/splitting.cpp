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

std::int64_t margin_cells(const lca::Plan& plan) {
  // The false padding, projection and the last measurement reach one cell each.
  std::int64_t cells = 3 + plan.iterations();
  if (plan.baseline) cells += plan.baseline->lookahead();
  if (plan.follows_level()) cells += plan.level_windows.lookahead();
  if (needs_tallies(plan.steering)) {
    cells += std::ssize(plan.stages) * (plan.steering.window + 1);
  } else if (plan.steering.start_of_peak > 0) {
    cells += plan.steering.window;
  }
  return cells;
}

}  // namespace

Splitter::Splitter(const lca::Plan& plan, std::int64_t bytes_a_cell, std::int64_t max_cells,
                   std::int64_t bytes, std::int64_t host_samples)
    : grid_(plan.grid), margin_(margin_cells(plan)), bytes_a_cell_(bytes_a_cell) {
  const std::int64_t batch = kBatchBytes / bytes_a_cell;
  capacity_ =
      std::min({max_cells, bytes / bytes_a_cell, std::max(batch, kPreferredExcerpt * margin_),
                std::max(host_samples / grid_.cell_samples(), kShortestGoodExcerpt * margin_)});
  batch_capacity_ = std::min(capacity_, batch);
}

std::int64_t Splitter::first_sample(std::int64_t kept_begin) const {
  return std::max<std::int64_t>(0, kept_begin - margin_) * grid_.cell_samples();
}

Excerpt Splitter::cut(std::int64_t kept_begin, std::int64_t samples) const {
  const std::int64_t first = first_sample(kept_begin), first_cell = first / grid_.cell_samples();
  const std::int64_t cells = grid_.cells(samples);
  if (cells - first_cell <= capacity_) {
    return {first_cell, kept_begin, cells, first, samples - first};
  }
  if (capacity_ < kShortestExcerpt * margin_) {
    const std::int64_t needed = std::min(cells, kShortestExcerpt * margin_) * bytes_a_cell_;
    const auto megabytes = [](std::int64_t bytes) {
      return std::ceil(100.0 * bytes / (1 << 20)) / 100;
    };
    throw OutOfMemory(concat("this sound needs ", megabytes(needed),
                             " MB of GPU memory even when split, and ",
                             megabytes(capacity_ * bytes_a_cell_),
                             " MB can be used; free some, or use fewer channels or iterations"));
  }
  return {first_cell, kept_begin, first_cell + capacity_ - margin_, first,
          (capacity_ - 1) * grid_.cell_samples()};
}

}  // namespace basilar::cuda
