#include "sparse/cell.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace basilar::lca {
namespace {

// The potential of an uninhibited neuron, as a part of its drive.
float charge(float step, int iterations) {
  return static_cast<float>(1 - std::pow(1.0 - step, iterations));
}

bool can_fire(const Cell& cell) { return cell.frames.begin < cell.frames.end; }

Block inner(Block block) { return block.subspan(1, block.size() - 2); }

// Both are in order of frame and channel, and so is their sum.
void add_spikes(std::span<const Spike> some, std::span<const Spike> more, std::vector<Spike>& sum) {
  const auto neuron = [](const Spike& spike) {
    return std::int64_t{spike.frame} << 32 | spike.channel;
  };
  sum.clear();
  auto next = some.begin();
  for (Spike spike : more) {
    while (next != some.end() && neuron(*next) < neuron(spike)) sum.push_back(*next++);
    if (next != some.end() && neuron(*next) == neuron(spike)) spike.amplitude += next++->amplitude;
    if (spike.amplitude != 0) sum.push_back(spike);
  }
  sum.insert(sum.end(), next, some.end());
}

}  // namespace

CellSolver::CellSolver(const Dictionary& dictionary, const EncodeOptions& options,
                       const Execution& execution)
    : dictionary_(dictionary),
      plan_(make_plan(dictionary, options, execution)),
      atoms_(dictionary.tables().atoms()),
      table_(dictionary.tables().inhibition(execution)),
      fast_(dictionary.tables().fast_convolution(execution)),
      neurons_(plan_.grid.cell_frames * atoms_.lanes),
      cells_a_block_(std::max(1, fast_.frames_a_transform() / plan_.grid.cell_frames)),
      upper_may_rest_(atoms_.lanes > kLanes && plan_.method == Method::competition &&
                      needs_tallies(plan_.steering)),
      steps_(atoms_.lanes) {
  if (plan_.method != Method::competition) return;
  std::ranges::copy(plan_.steps, steps_.begin());
  const float largest = std::ranges::max(plan_.steps);
  for (int done = 1; done <= plan_.iterations(); ++done)
    max_charge_.push_back(charge(largest, done));
}

// Gives potentials to the lowest `groups`. Until now those that had none followed the drive.
void CellSolver::wake(Cell& cell, int groups, int iteration) const {
  cell.drive.resize(neurons_);
  const int awake = static_cast<int>(cell.potential.size()) / plan_.grid.cell_frames;
  cell.potential.insert(cell.potential.end(), cell.drive.begin() + neuron(0, awake),
                        cell.drive.begin() + neuron(0, groups * kLanes));
  for (int first = awake; first < groups * kLanes; first += kLanes) {
    std::array<float, kLanes> charges;
    for (int lane = 0; lane < kLanes; ++lane)
      charges[lane] = charge(steps_[first + lane], iteration);
    for (int row = neuron(0, first); row < neuron(0, first + kLanes); row += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) cell.potential[row + lane] *= charges[lane];
    }
  }
}

void CellSolver::set_drive(Cell& cell, const float* drive) const {
  cell.drive.resize(neurons_);
  const auto [begin, end] = cell.frames;
  for (int first = atoms_.lanes - kLanes; first >= 0; first -= kLanes) {
    float* own = &cell.drive[neuron(begin, first)];
    for (int frame = begin; frame < end; ++frame) {
      std::memcpy(own + (frame - begin) * kLanes, drive + frame * atoms_.lanes + first,
                  kLanes * sizeof(float));
    }
    cell.drive_peak = std::max(cell.drive_peak, measure_samples_(own, (end - begin) * kLanes).peak);
    if (upper_may_rest_ && first > 0) cell.upper_peaks.push_back(cell.drive_peak);
  }
  cell.best_score = cell.drive_peak;
}

double CellSolver::energy(std::span<const float> samples) const {
  return measure_samples_(samples.data(), std::ssize(samples)).energy;
}

void CellSolver::project(Block block, Scratch& scratch) const {
  const int size = plan_.grid.cell_samples(), cells = static_cast<int>(inner(block).size());
  const auto sounds = [](const Cell* cell) { return cell && cell->energy > 0; };
  if (std::ranges::none_of(block.subspan(1), sounds)) return;
  scratch.samples.assign(std::size_t{1} * (cells + 1) * size, 0);
  for (int i = 0; i <= cells && block[i + 1]; ++i) {
    std::ranges::copy(block[i + 1]->samples, &scratch.samples[i * size]);
  }

  const int frames = cells * plan_.grid.cell_frames;
  scratch.neurons.resize(std::size_t{1} * cells_a_block_ * neurons_);
  if (fast_.projects_faster(frames)) {
    fast_.project(kernels_, scratch.samples, frames, scratch.neurons.data(), scratch.fourier);
  } else {
    scratch.phases.resize(scratch.samples.size());
    kernels_.project(atoms_, scratch.samples.data(), frames, scratch.phases.data(),
                     scratch.neurons.data());
  }
  for (int i = 0; i < cells; ++i) {
    Cell& cell = *block[i + 1];
    if (!can_fire(cell) || !(sounds(&cell) || sounds(block[i + 2]))) continue;
    set_drive(cell, &scratch.neurons[std::size_t{1} * i * neurons_]);
  }
}

void CellSolver::iterate(Block block, int iteration, Scratch& scratch) const {
  for (Cell* cell : inner(block)) cell->ramp.threshold *= cell->ramp.factor;
  scratch.fired.resize(neurons_);
  scratch.neurons.resize(std::size_t{1} * cells_a_block_ * neurons_);
  if (plan_.method == Method::competition) return compete(block, iteration, scratch);
  for (std::size_t i = 0; i < inner(block).size(); ++i)
    pursue(block.subspan(i, 3), iteration, scratch);
}

// The spikes of the iteration before, with frames counted from the block's start.
void CellSolver::gather_fired(Block block, int iteration, Scratch& scratch) const {
  scratch.near.clear();
  for (int i = 0; i < std::ssize(block); ++i) {
    if (!block[i]) continue;
    const std::vector<Spike>& fired = block[i]->fired[(iteration + 1) % 2];
    const auto first = scratch.near.insert(scratch.near.end(), fired.begin(), fired.end());
    const int shift = (i - 1) * plan_.grid.cell_frames;
    std::for_each(first, scratch.near.end(), [=](Spike& spike) { spike.frame += shift; });
  }
}

// Onto the middle one of three cells; null if none of them fired.
const float* CellSolver::inhibition_by_table(Block three, int iteration, Scratch& scratch) const {
  gather_fired(three, iteration, scratch);
  if (scratch.near.empty()) return nullptr;
  kernels_.inhibit(table_, scratch.near.data(), static_cast<int>(scratch.near.size()),
                   plan_.grid.cell_frames, scratch.neurons.data());
  return scratch.neurons.data();
}

void CellSolver::compete(Block block, int iteration, Scratch& scratch) const {
  const auto fired = [&](const Cell* cell) {
    return cell ? cell->fired[(iteration + 1) % 2].size() : 0;
  };
  // About half of what a neighbour's spikes reach lies in this block.
  std::size_t spikes = (fired(block.front()) + fired(block.back())) / 2;
  for (const Cell* cell : inner(block)) spikes += fired(cell);
  const int frames = static_cast<int>(inner(block).size()) * plan_.grid.cell_frames;
  InhibitionView table = table_;
  table.groups = 1;
  for (Cell* cell : inner(block)) {
    std::vector<float>& resting = cell->upper_peaks;
    while (!resting.empty() && !stays_at_rest(cell->ramp.threshold, resting.back()))
      resting.pop_back();
    table.groups = std::max(table.groups, awake_groups(*cell));
  }
  gather_fired(block, iteration, scratch);
  if (fast_.inhibits_faster(spikes, frames, table.groups)) {
    fast_.inhibit(kernels_, scratch.near, frames, table.groups, scratch.neurons.data(),
                  scratch.fourier);
  } else if (!scratch.near.empty()) {
    kernels_.inhibit(table, scratch.near.data(), static_cast<int>(scratch.near.size()), frames,
                     scratch.neurons.data());
  }
  for (std::size_t i = 0; i < inner(block).size(); ++i) {
    const Block three = block.subspan(i, 3);
    if (!can_fire(*three[1])) continue;
    const float* inhibition =
        std::ranges::any_of(three, fired) ? &scratch.neurons[i * neurons_] : nullptr;
    integrate(*three[1], inhibition, iteration, scratch);
  }
}

int CellSolver::awake_groups(const Cell& cell) const {
  if (upper_may_rest_ && cell.drive_peak == 0) return 1;
  return table_.groups - static_cast<int>(cell.upper_peaks.size());
}

void CellSolver::integrate(Cell& cell, const float* inhibition, int iteration,
                           Scratch& scratch) const {
  const bool undisturbed = cell.potential.empty() && !inhibition;
  if (undisturbed && cell.drive_peak * max_charge_[iteration] <= cell.ramp.threshold) return;
  const int groups = awake_groups(cell);
  if (std::ssize(cell.potential) < neuron(0, groups * kLanes)) wake(cell, groups, iteration);
  scratch.flags.resize(neurons_ / kLanes);
  const int count =
      kernels_.integrate({cell.drive.data(), inhibition, cell.potential.data(), steps_.data(),
                          scratch.flags.data(), atoms_.lanes, plan_.grid.cell_frames, groups,
                          cell.frames, cell.ramp.threshold, plan_.nonlinearity},
                         scratch.fired.data());
  cell.fired[iteration % 2].assign(scratch.fired.begin(), scratch.fired.begin() + count);
}

// Even and odd cells take turns, so that no two picks can overlap unseen.
void CellSolver::pursue(Block three, int iteration, Scratch& scratch) const {
  Cell& cell = *three[1];
  if (iteration % 2 != cell.turn || !can_fire(cell)) return;
  std::vector<Spike>& fired = cell.fired[iteration % 2];
  fired.clear();
  const float* inhibited = inhibition_by_table(three, iteration, scratch);
  if (!inhibited && cell.best_score <= cell.ramp.threshold) return;
  cell.drive.resize(neurons_);
  if (cell.weight.empty()) {
    cell.weight.resize(neurons_);
    for (int first = 0; first < atoms_.lanes; first += kLanes) {
      std::fill(cell.weight.begin() + neuron(cell.frames.begin, first),
                cell.weight.begin() + neuron(cell.frames.end, first), 1.f);
    }
  }
  scratch.taken.resize(neurons_);
  scratch.peaks.resize(neurons_ / kRunFrames);
  const PursuitResult result = kernels_.pursue(
      table_,
      {cell.drive.data(), cell.weight.data(), inhibited, scratch.taken.data(), scratch.peaks.data(),
       plan_.grid.cell_frames, cell.ramp.threshold, plan_.favour, neurons_ / 4},
      scratch.fired.data());
  cell.best_score = result.peak;
  if (result.spikes == 0) return;
  fired.assign(scratch.fired.begin(), scratch.fired.begin() + result.spikes);
  add_spikes(cell.picked, fired, scratch.merged);
  cell.picked = scratch.merged;
}

const std::vector<Spike>& CellSolver::untrimmed(const Cell& cell, int iteration) const {
  return plan_.method == Method::competition ? cell.fired[iteration % 2] : cell.picked;
}

const std::vector<Spike>& CellSolver::spikes(const Cell& cell, int iteration) const {
  return cell.trimmed ? *cell.trimmed : untrimmed(cell, iteration);
}

void CellSolver::trim(Cell& cell, std::int64_t index, int iteration, Scratch& scratch) const {
  const std::vector<Spike>& all = untrimmed(cell, iteration);
  const int count = static_cast<int>(all.size()), drop = spikes_to_drop(cell.ramp, count, index);
  if (drop == 0) return cell.trimmed.reset();
  const auto strength = [&](int i) { return std::pair(std::abs(all[i].amplitude), i); };
  scratch.strengths.clear();
  for (int i = 0; i < count; ++i) scratch.strengths.push_back(strength(i));
  const auto last_dropped = scratch.strengths.begin() + (drop - 1);
  std::ranges::nth_element(scratch.strengths, last_dropped);
  cell.trimmed.emplace().reserve(count - drop);
  for (int i = 0; i < count; ++i) {
    if (strength(i) > *last_dropped || strength(i).first >= cell.ramp.strongest_dropped) {
      cell.trimmed->push_back(all[i]);
    }
  }
}

Tally CellSolver::measure(const Cell* before, const Cell& cell, int iteration,
                          Scratch& scratch) const {
  const std::vector<Spike>& own = spikes(cell, iteration);
  Tally tally = {static_cast<double>(cell.samples.size()), cell.energy, cell.energy,
                 static_cast<double>(own.size())};
  if (!before || (own.empty() && spikes(*before, iteration).empty())) return tally;

  const int size = static_cast<int>(cell.samples.size());
  scratch.samples.resize(padded(size));
  std::ranges::transform(cell.samples, scratch.samples.begin(), std::negate());
  const auto add = [&](const std::vector<Spike>& list, int offset) {
    kernels_.synthesize(atoms_, list.data(), static_cast<int>(list.size()), atoms_.stride, offset,
                        scratch.samples.data(), size);
  };
  add(spikes(*before, iteration), -plan_.grid.cell_samples());
  add(own, 0);
  tally.error = energy(std::span(scratch.samples).first(size));
  return tally;
}

}  // namespace basilar::lca
