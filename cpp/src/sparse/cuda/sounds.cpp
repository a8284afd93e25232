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
  const std::int64_t words = cells.size * solver.geometry.cell_words();
  drive = stream.allocate<Quad>(words * kWarp);
  tiles = stream.allocate<TileState>(words / kTileWords);
  tallies = stream.allocate<lca::Tally>(cells.size);
  cell_peaks = stream.allocate<float>(cells.size * solver.geometry.groups);
  for (auto& parity : masks) parity = stream.allocate<unsigned>(words);

  whole = survey();
  refuse_bad_samples(whole);
  if (solver.plan.baseline) take_baseline(*solver.plan.baseline);
  const auto surveyed = knots.empty() ? whole : survey();
  launch(stream, tiles.size,
         Project{solver.geometry, cells, solver.tables.projection.view(), drive, tiles, cell_peaks,
                 masks[0], masks[1]});
  levels = find_levels(surveyed);
}

void Sounds::lay_out() {
  const lca::Grid& grid = solver_.plan.grid;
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
    const int count = static_cast<int>(grid.cells(sound.size));
    starts.push_back(begin);
    for (int cell = 0; cell < count; ++cell) {
      const auto within = [&](std::int64_t frame) {
        return static_cast<int>(
            std::clamp<std::int64_t>(frame - grid.first_frame_of(cell), 0, grid.cell_frames));
      };
      layout_.push_back({sound, begin, begin + count, within(grid.begin_frame()),
                         within(grid.end_frame(sound.size)), job.excerpt.first_cell + cell});
    }
  }
  cells = stream_.uploaded(layout_);
}

std::vector<lca::Tally> Sounds::survey() const {
  // What is left without a baseline may be larger than a sample is allowed to be.
  const float largest = knots.empty() ? kLargestSample : INFINITY;
  launch(stream_, cells.size, Survey{solver_.geometry, cells, largest, tallies, cell_peaks});
  return stream_.downloaded(tallies);
}

void Sounds::take_baseline(const lca::BaselineRule& rule) {
  const auto summed = stream_.allocate<lca::CellSums>(cells.size);
  launch(stream_, cells.size, SumCells{solver_.geometry, cells, summed});
  auto sums = stream_.downloaded(summed);
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    sums[cell].whole.energy = static_cast<float>(whole[cell].energy);
  }
  for (int begin : starts) {
    const int count = layout_[begin].sound_end - begin;
    const auto own = lca::baseline_knots(rule, std::span(sums).subspan(begin, count), 0, count);
    if (own.empty()) continue;
    // A sound's last knot takes the place of one in the next sound's padding.
    knots.resize(cells.size * lca::kStepsACell + 1);
    std::copy(own.begin() + 1, own.end(), &knots[std::int64_t{begin} * lca::kStepsACell + 1]);
  }
  if (knots.empty()) return;

  const std::int64_t size = solver_.geometry.cell_samples();
  without_baseline_ = stream_.allocate<float>(cells.size * size);
  launch(stream_, cells.size,
         SubtractBaseline{solver_.geometry, cells, stream_.uploaded(knots), without_baseline_});
  for (Cell& cell : layout_) {
    cell.sound = without_baseline_.part((cell.sound_begin + 1) * size, cell.sound.size);
  }
  cells = stream_.uploaded(layout_);
}

// The CPU's own check then finds the sample, and words the refusal.
void Sounds::refuse_bad_samples(std::span<const lca::Tally> surveyed) const {
  const auto bad = std::ranges::find_if(
      surveyed, [](const lca::Tally& tally) { return std::isnan(tally.energy); });
  if (bad == surveyed.end()) return;
  const std::int64_t index = bad - surveyed.begin();
  const Cell& cell = layout_[index];
  const Job& job = jobs[std::ranges::find(starts, cell.sound_begin) - starts.begin()];
  const std::int64_t first = (index - cell.sound_begin - 1) * solver_.geometry.cell_samples();
  const auto samples =
      stream_.downloaded(cell.sound.part(first, static_cast<std::int64_t>(bad->samples)));
  const auto refuse = [&] { check_samples(samples, job.excerpt.first_sample + first); };
  job.context.empty() ? refuse() : in_context(job.context, refuse);
  fail("the samples changed while they were being encoded");
}

std::vector<lca::Level> Sounds::find_levels(std::span<const lca::Tally> surveyed) const {
  if (!solver_.plan.follows_level()) return std::vector<lca::Level>(surveyed.size());
  std::vector<lca::Level> all;
  std::vector<lca::CellEnergy> energies;
  for (int begin : starts) {
    energies.clear();
    for (const lca::Tally& tally : surveyed.subspan(begin, layout_[begin].sound_end - begin)) {
      energies.push_back({static_cast<float>(tally.energy), static_cast<int>(tally.samples)});
    }
    const auto own =
        lca::local_levels(solver_.plan.level_windows, energies, 0, std::ssize(energies));
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace basilar::cuda
