#include "sparse/cuda/sounds.h"

#include <algorithm>
#include <cmath>

#include "ops/samples.h"
#include "runtime/error.h"
#include "sparse/cuda/kernels.h"

namespace basilar::cuda {

Sounds::Sounds(const Solver& solver, const Stream& stream, std::span<const Job> work)
    : jobs(work), solver_(solver), stream_(stream) {
  lay_out();
  const std::int64_t words = segments.size * solver.geometry.segment_words();
  drive = stream.allocate<Quad>(words * kWarp);
  tiles = stream.allocate<TileState>(words / kTileWords);
  statistics = stream.allocate<sparse::Statistics>(segments.size);
  segment_peaks = stream.allocate<float>(segments.size * solver.geometry.groups);
  for (auto& parity : masks) parity = stream.allocate<unsigned>(words);

  whole = survey();
  refuse_bad_samples(whole);
  if (solver.schedule.baseline) take_baseline(*solver.schedule.baseline);
  const auto surveyed = knots.empty() ? whole : survey();
  launch(stream, tiles.size,
         Project{solver.geometry, segments, solver.tables.projection.view(), drive, tiles,
                 segment_peaks, masks[0], masks[1]});
  levels = find_levels(surveyed);
}

void Sounds::lay_out() {
  const sparse::Grid& grid = solver_.schedule.grid;
  const bool staged = solver_.placement.memory == Memory::host;
  std::int64_t samples = 0;
  for (const Job& job : jobs) samples += job.excerpt.samples;
  if (staged) staged_ = stream_.allocate<float>(samples);

  std::int64_t next = 0;
  for (const Job& job : jobs) {
    Span<const float> sound = {job.samples, job.excerpt.samples};
    if (staged) {
      stream_.queue_upload(job.samples, staged_.part(next, sound.size));
      sound = staged_.part(next, sound.size);
      next += sound.size;
    }
    const int begin = static_cast<int>(layout_.size());
    const int count = static_cast<int>(grid.segments(sound.size));
    starts.push_back(begin);
    for (int segment = 0; segment < count; ++segment) {
      const sparse::Range frames = grid.firing_frames(segment, sound.size);
      layout_.push_back({sound, begin, begin + count, frames.begin, frames.end,
                         job.excerpt.first_segment + segment});
    }
  }
  segments = stream_.uploaded(layout_);
}

std::vector<sparse::Statistics> Sounds::survey() const {
  // What is left without a baseline may be larger than a sample is allowed to be.
  const float largest = knots.empty() ? kLargestSample : INFINITY;
  launch(stream_, segments.size,
         Survey{solver_.geometry, segments, largest, statistics, segment_peaks});
  return stream_.downloaded(statistics);
}

void Sounds::take_baseline(const sparse::BaselineRule& rule) {
  const auto summed = stream_.allocate<sparse::SegmentSums>(segments.size);
  launch(stream_, segments.size, SumSegments{solver_.geometry, segments, summed});
  auto sums = stream_.downloaded(summed);
  for (std::size_t segment = 0; segment < sums.size(); ++segment) {
    sums[segment].whole.energy = static_cast<float>(whole[segment].energy);
  }
  for (int begin : starts) {
    const int count = layout_[begin].sound_end - begin;
    const auto own = sparse::baseline_knots(rule, std::span(sums).subspan(begin, count), 0, count);
    if (own.empty()) continue;
    // A sound's last knot takes the place of one in the next sound's padding.
    knots.resize(segments.size * sparse::kKnotsPerSegment + 1);
    std::copy(own.begin() + 1, own.end(),
              &knots[std::int64_t{begin} * sparse::kKnotsPerSegment + 1]);
  }
  if (knots.empty()) return;

  const std::int64_t size = solver_.geometry.segment_samples();
  without_baseline_ = stream_.allocate<float>(segments.size * size);
  launch(stream_, segments.size,
         SubtractBaseline{solver_.geometry, segments, stream_.uploaded(knots), without_baseline_});
  for (Segment& segment : layout_) {
    segment.sound = without_baseline_.part((segment.sound_begin + 1) * size, segment.sound.size);
  }
  segments = stream_.uploaded(layout_);
}

// The CPU's own check then finds the sample, and words the refusal.
void Sounds::refuse_bad_samples(std::span<const sparse::Statistics> surveyed) const {
  const auto bad = std::ranges::find_if(
      surveyed, [](const sparse::Statistics& stats) { return std::isnan(stats.energy); });
  if (bad == surveyed.end()) return;
  const std::int64_t index = bad - surveyed.begin();
  const Segment& segment = layout_[index];
  const Job& job = jobs[std::ranges::find(starts, segment.sound_begin) - starts.begin()];
  const std::int64_t first = (index - segment.sound_begin - 1) * solver_.geometry.segment_samples();
  const auto samples =
      stream_.downloaded(segment.sound.part(first, static_cast<std::int64_t>(bad->samples)));
  const auto refuse = [&] { check_samples(samples, job.excerpt.first_sample + first); };
  job.context.empty() ? refuse() : in_context(job.context, refuse);
  fail("the samples changed while they were being encoded");
}

std::vector<sparse::Level> Sounds::find_levels(std::span<const sparse::Statistics> surveyed) const {
  if (!solver_.schedule.follows_level()) return std::vector<sparse::Level>(surveyed.size());
  std::vector<sparse::Level> all;
  std::vector<sparse::SegmentEnergy> energies;
  for (int begin : starts) {
    energies.clear();
    for (const sparse::Statistics& stats :
         surveyed.subspan(begin, layout_[begin].sound_end - begin)) {
      energies.push_back({static_cast<float>(stats.energy), static_cast<int>(stats.samples)});
    }
    const auto own =
        sparse::local_levels(solver_.schedule.level_windows, energies, 0, std::ssize(energies));
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace basilar::cuda
