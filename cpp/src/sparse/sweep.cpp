#include "sparse/sweep.h"

#include <algorithm>
#include <utility>

#include "ops/samples.h"
#include "sparse/tiling.h"

namespace basilar::lca {
namespace {

// Cells that gather between advances: enough to keep many threads busy.
constexpr std::int64_t kAdvanceBytes = 32 << 20;
constexpr std::int64_t kFewestCellsAnAdvance = 64;
constexpr int kFewestBlocksAThread = 2;

}  // namespace

Sweep::Sweep(const CellSolver& solver, const Execution& execution)
    : solver_(solver), plan_(solver.plan()), execution_(execution) {
  if (plan_.baseline) passes_.push_back({Pass::baseline, plan_.baseline->lookahead()});
  if (plan_.follows_level()) passes_.push_back({Pass::level, plan_.level_windows.lookahead()});
  passes_.push_back({Pass::project, 1});
  const bool tallied = needs_tallies(plan_.steering);
  int iteration = 0;
  for (int stage = 0; stage < std::ssize(plan_.stages); ++stage) {
    const bool windowed = tallied || (stage == 0 && plan_.steering.start_of_peak > 0);
    passes_.push_back({Pass::steering, windowed ? plan_.steering.window : 0, stage});
    if (plan_.stages[stage].trim != Trim::none) {
      passes_.push_back({Pass::trim, 1, stage, iteration - 1});
      passes_.push_back({Pass::measure, 1, stage, iteration - 1, true});
    }
    for (int left = plan_.stages[stage].iterations; left-- > 0; ++iteration) {
      passes_.push_back({Pass::iterate, 1, stage, iteration});
      const bool tally = left == 0 && (tallied || stage + 1 == std::ssize(plan_.stages));
      if (tally || plan_.trace) passes_.push_back({Pass::measure, 1, stage, iteration, tally});
    }
  }
  if (plan_.trace) {
    summary_.error_trace.resize(iteration);
    summary_.spike_trace.resize(iteration);
  }
  cells_.emplace_back();
  close_cell();
}

void Sweep::push(std::span<const float> samples, SpikeList& spikes) {
  const std::size_t size = plan_.grid.cell_samples();
  const std::int64_t cells_an_advance =
      std::max(kFewestCellsAnAdvance, kAdvanceBytes / solver_.bytes_a_cell());
  while (!samples.empty()) {
    if (std::ssize(energies_) == cell_count()) cells_.emplace_back();
    std::vector<float>& open = cells_.back().samples;
    const auto piece = samples.first(std::min(samples.size(), size - open.size()));
    check_samples(piece, summary_.samples);
    open.insert(open.end(), piece.begin(), piece.end());
    summary_.samples += std::ssize(piece);
    samples = samples.subspan(piece.size());
    if (open.size() < size) return;
    close_cell();
    if (cell_count() - advanced_at_ >= cells_an_advance) advance(spikes);
  }
}

CodeSummary Sweep::finish(SpikeList& spikes) {
  if (std::ssize(energies_) < cell_count()) close_cell();
  finished_ = true;
  advance(spikes);
  return std::move(summary_);
}

void Sweep::close_cell() {
  const FlushDenormals flush;
  Cell& cell = cells_.back();
  cell.turn = static_cast<int>(energies_.size() % 2);
  energies_.emplace_back();
  survey(cell_count() - 1);
  cell.whole_energy = cell.energy;
  if (plan_.baseline) cell.sums = sum_cell(*plan_.baseline, cell.samples, cell.energy);
}

void Sweep::survey(std::int64_t index) {
  Cell& cell = at(index);
  cell.energy = solver_.energy(cell.samples);
  cell.tally[0] = {static_cast<double>(cell.samples.size()), cell.energy, cell.energy, 0};
  energies_[index] = {static_cast<float>(cell.energy), static_cast<int>(cell.samples.size())};
}

void Sweep::advance(SpikeList& spikes) {
  const int size = solver_.cells_a_block();
  const auto blocks = [&](std::int64_t cells) { return (cells + size - 1) / size; };
  std::vector<Stretch> stretches;
  std::int64_t frontier = advanced_at_ = cell_count(), work = 0, widest = 0;
  for (Pass& pass : passes_) {
    if (!finished_) frontier = std::max<std::int64_t>(0, frontier - pass.lookahead);
    if (!finished_) frontier -= frontier % size;
    pass.begin = std::exchange(pass.end, frontier);
    if (pass.kind == Pass::baseline) take_baseline(pass);
    if (pass.kind == Pass::level) follow_level(pass);
    if (pass.kind < Pass::project) continue;
    stretches.push_back(
        {blocks(pass.begin), blocks(pass.end), static_cast<int>(blocks(pass.lookahead))});
    work += pass.end - pass.begin;
    widest = std::max(widest, blocks(pass.end - pass.begin));
  }

  const int threads = static_cast<int>(std::clamp<std::int64_t>(
      widest / kFewestBlocksAThread, 1,
      useful_threads(execution_, solver_.seconds_an_iteration() * static_cast<double>(work))));
  scratch_.resize(threads);
  const auto tiled = std::span(passes_).last(stretches.size());
  run_tiled(stretches, threads, execution_, [&](int pass, std::int64_t block, Worker& worker) {
    run(tiled[pass], block, scratch_[worker.index()]);
  });
  collect(passes_.back(), spikes);
}

// The cells that this looks back on are still held, for the passes that trail it.
void Sweep::take_baseline(const Pass& pass) {
  if (pass.begin == pass.end) return;
  const FlushDenormals flush;
  const BaselineRule& rule = *plan_.baseline;
  const std::int64_t first = std::max<std::int64_t>(0, pass.begin - rule.lookahead());
  std::vector<CellSums> sums;
  for (std::int64_t cell = first; cell < cell_count(); ++cell) sums.push_back(at(cell).sums);
  const std::vector<float> knots = baseline_knots(rule, sums, pass.begin - first, pass.end - first);
  record_knots(rule, knots, pass.begin, summary_.baseline);
  for (std::int64_t cell = pass.begin; cell < pass.end && !knots.empty(); ++cell) {
    subtract_knots(rule, std::span(knots).subspan((cell - pass.begin) * kStepsACell),
                   at(cell).samples);
    survey(cell);
  }
}

void Sweep::follow_level(const Pass& pass) {
  const FlushDenormals flush;
  const auto levels = local_levels(plan_.level_windows, energies_, pass.begin, pass.end);
  for (std::int64_t cell = pass.begin; cell < pass.end; ++cell) {
    at(cell).level = levels[cell - pass.begin];
  }
}

void Sweep::steer_cells(const Pass& pass, std::int64_t begin, std::int64_t end) {
  const Steering& steering = plan_.steering;
  const std::int64_t first = std::max<std::int64_t>(0, begin - pass.lookahead);
  const std::int64_t last = std::min(cell_count(), end + pass.lookahead);
  std::vector<Tally> tallies;
  std::vector<float> peaks;
  tallies.reserve(last - first);
  for (auto cell = cells_.begin() + (first - first_cell_);
       cell != cells_.begin() + (last - first_cell_); ++cell) {
    if (needs_tallies(steering)) tallies.push_back(cell->tally[pass.stage % 2]);
    if (pass.stage == 0) peaks.push_back(cell->drive_peak);
  }
  for (std::int64_t index = begin; index < end; ++index) {
    Cell& cell = at(index);
    if (pass.stage == 0) {
      const auto from = peaks.begin() + std::max<std::int64_t>(0, index - pass.lookahead - first);
      const auto to =
          peaks.begin() + std::min(std::ssize(peaks), index + pass.lookahead + 1 - first);
      cell.ramp.threshold = first_threshold(steering, *std::max_element(from, to), cell.level);
    }
    Tally window;
    if (needs_tallies(steering)) {
      window = window_tally(steering, index, cell_count(),
                            [&](std::int64_t near) { return tallies[near - first]; });
    }
    cell.ramp = steer(steering, plan_.stages[pass.stage], cell.ramp, cell.level, window);
  }
}

void Sweep::run(const Pass& pass, std::int64_t block, Scratch& scratch) {
  const std::int64_t begin = block * solver_.cells_a_block(), count = cell_count();
  const std::int64_t end = std::min(count, begin + solver_.cells_a_block());
  if (pass.kind == Pass::steering) return steer_cells(pass, begin, end);

  std::vector<Cell*>& cells = scratch.block;
  cells.clear();
  for (std::int64_t index = begin - 1; index <= end; ++index) {
    cells.push_back(index >= 0 && index < count ? &at(index) : nullptr);
  }
  if (pass.kind == Pass::iterate) return solver_.iterate(cells, pass.iteration, scratch);

  const Grid& grid = plan_.grid;
  for (std::int64_t index = begin; index < end; ++index) {
    Cell& cell = at(index);
    if (pass.kind == Pass::project) {
      const auto within = [&](std::int64_t frame) {
        return static_cast<int>(
            std::clamp<std::int64_t>(frame - grid.first_frame_of(index), 0, grid.cell_frames));
      };
      cell.frames = {within(grid.begin_frame()), within(grid.end_frame(summary_.samples))};
    } else if (pass.kind == Pass::trim) {
      solver_.trim(cell, index, pass.iteration, scratch);
    } else {
      const Tally tally = solver_.measure(cells[index - begin], cell, pass.iteration, scratch);
      if (pass.ends_stage) cell.tally[(pass.stage + 1) % 2] = tally;
      if (plan_.trace) {
        cell.trace.resize(plan_.iterations());
        cell.trace[pass.iteration] = tally;
      }
    }
  }
  if (pass.kind == Pass::project) solver_.project(cells, scratch);
}

void Sweep::collect(const Pass& last, SpikeList& spikes) {
  for (std::int64_t index = last.begin; index < last.end; ++index) {
    const Cell& cell = at(index);
    for (const Spike& spike : solver_.spikes(cell, last.iteration)) {
      spikes.channel.push_back(spike.channel);
      spikes.sample.push_back((plan_.grid.first_frame_of(index) + spike.frame) * plan_.grid.stride);
      spikes.amplitude.push_back(spike.amplitude);
    }
    summary_.energy += cell.whole_energy;
    summary_.error += cell.tally[(last.stage + 1) % 2].error;
    for (std::size_t iteration = 0; iteration < cell.trace.size(); ++iteration) {
      summary_.error_trace[iteration] += cell.trace[iteration].error;
      summary_.spike_trace[iteration] += static_cast<std::int64_t>(cell.trace[iteration].spikes);
    }
  }
  for (; first_cell_ < last.end - plan_.steering.window; ++first_cell_) cells_.pop_front();
}

}  // namespace basilar::lca
