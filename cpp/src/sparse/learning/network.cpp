#include "sparse/learning/network.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace basilar::lca {

Range firing_frames(const Grid& grid, std::int64_t samples) {
  return {static_cast<int>(grid.cell_frames + grid.begin_frame()),
          static_cast<int>(grid.cell_frames + grid.end_frame(samples))};
}

template <class Work>
void Network::for_each_block(Work work) {
  const std::size_t size = solver_.cells_a_block();
  for (std::size_t first = 0; first < cells_.size(); first += size) {
    work(Block(row_).subspan(first, std::min(size, cells_.size() - first) + 2));
  }
}

Network::Network(const CellSolver& solver, const AtomsView& atoms, std::span<const float> sound,
                 const float* potentials, Scratch& scratch)
    : solver_(solver),
      plan_(solver.plan()),
      atoms_(atoms),
      scratch_(scratch),
      cells_(plan_.grid.cells(std::ssize(sound))),
      row_{nullptr} {
  const Grid& grid = plan_.grid;
  const Range firing = firing_frames(grid, std::ssize(sound));
  for (int index = 0; index < std::ssize(cells_); ++index) {
    Cell& cell = cells_[index];
    const auto piece =
        sound.first(index ? std::min<std::size_t>(grid.cell_samples(), sound.size()) : 0);
    sound = sound.subspan(piece.size());
    cell.samples.assign(piece.begin(), piece.end());
    cell.energy = solver.energy(piece);
    const int first = index * grid.cell_frames;
    cell.frames = {std::clamp(firing.begin - first, 0, grid.cell_frames),
                   std::clamp(firing.end - first, 0, grid.cell_frames)};
    row_.push_back(&cell);
  }
  row_.push_back(nullptr);
  set_thresholds();
  for_each_block([&](Block block) { solver.project(block, scratch); });

  for (Cell& cell : cells_) {
    // Only a cell without drive may sleep, for the others' potentials are read.
    cell.potential.resize(cell.drive.size());
    if (!potentials) continue;
    restore(cell, potentials);
    potentials += (cell.frames.end - cell.frames.begin) * atoms.channels;
  }
}

void Network::set_thresholds() {
  std::vector<CellEnergy> energies;
  for (const Cell& cell : cells_) {
    energies.push_back({static_cast<float>(cell.energy), static_cast<int>(cell.samples.size())});
  }
  const auto levels = local_levels(plan_.level_windows, energies, 0, std::ssize(cells_));
  for (std::size_t index = 0; index < cells_.size(); ++index) {
    cells_[index].ramp = {first_threshold(plan_.steering, 0, levels[index]), 1, 0};
  }
}

void Network::restore(Cell& cell, const float* potentials) {
  const std::size_t count = (cell.frames.end - cell.frames.begin) * atoms_.channels;
  if (solver_.energy({potentials, count}) == 0) return;
  const int neurons = plan_.grid.cell_frames * atoms_.lanes;
  cell.drive.resize(neurons);
  cell.potential.resize(neurons);
  for (int frame = cell.frames.begin; frame < cell.frames.end; ++frame) {
    for (int first = 0; first < atoms_.channels; first += kLanes) {
      std::copy_n(potentials + first, std::min(kLanes, atoms_.channels - first),
                  &cell.potential[solver_.neuron(frame, first)]);
    }
    potentials += atoms_.channels;
  }
  // A step of zero only lists the neurons over the threshold.
  scratch_.neurons.assign(atoms_.lanes, 0);
  scratch_.fired.resize(neurons);
  scratch_.flags.resize(neurons / kLanes);
  const int spikes = select_kernels().integrate(
      {cell.drive.data(), nullptr, cell.potential.data(), scratch_.neurons.data(),
       scratch_.flags.data(), atoms_.lanes, plan_.grid.cell_frames, atoms_.lanes / kLanes,
       cell.frames, cell.ramp.threshold, plan_.nonlinearity},
      scratch_.fired.data());
  cell.fired[parity_].assign(scratch_.fired.begin(), scratch_.fired.begin() + spikes);
}

void Network::iterate() {
  parity_ = 1 - parity_;
  for_each_block([&](Block block) { solver_.iterate(block, parity_, scratch_); });
}

// |Da - s|² = |s|² + a (a + inhibition - 2p), and the inhibition is p - u - change / step.
double Network::previous_loss() const {
  const bool hard = plan_.nonlinearity == Nonlinearity::hard;
  const double rate = 1.0 / plan_.steps[0];
  double error = 0, cost = 0;
  for (const Cell& cell : cells_) {
    const float threshold = cell.ramp.threshold, shrink = hard ? 0 : threshold;
    error += cell.energy;
    for (const Spike& spike : cell.fired[1 - parity_]) {
      const int neuron = solver_.neuron(spike.frame, spike.channel);
      const double a = spike.amplitude, u = a + std::copysign(shrink, a);
      error += a * (a - u - cell.drive[neuron] - (cell.potential[neuron] - u) * rate);
      cost += hard ? 0.5 * threshold * threshold : threshold * std::abs(a);
    }
  }
  return error / 2 + cost;
}

int Network::awake_frames() const {
  std::size_t awake = cells_.size();
  while (awake > 0 && cells_[awake - 1].potential.empty()) --awake;
  return static_cast<int>(awake) * plan_.grid.cell_frames;
}

void Network::list_spikes(std::vector<Spike>& spikes) const {
  spikes.clear();
  int first = 0;
  for (const Cell& cell : cells_) {
    for (const Spike& spike : cell.fired[parity_]) {
      spikes.push_back({first + spike.frame, spike.channel, spike.amplitude});
    }
    first += plan_.grid.cell_frames;
  }
}

// As [frame][width], and returns the end.
float* Network::copy_cell(const Cell& cell, Range frames, int width, float* to) const {
  if (cell.potential.empty()) return std::fill_n(to, (frames.end - frames.begin) * width, 0.f);
  for (int first = 0; first < width; first += kLanes) {
    const float* from = cell.potential.data() + solver_.neuron(frames.begin, first);
    for (int row = 0; row < frames.end - frames.begin; ++row, from += kLanes) {
      if (width - first >= kLanes) {
        std::memcpy(to + row * width + first, from, kLanes * sizeof(float));
      } else {
        std::copy_n(from, width - first, to + row * width + first);
      }
    }
  }
  return to + (frames.end - frames.begin) * width;
}

void Network::copy_potentials(float* neurons, int frames) const {
  for (const Cell& cell : std::span(cells_).first(frames / plan_.grid.cell_frames)) {
    neurons = copy_cell(cell, {0, plan_.grid.cell_frames}, atoms_.lanes, neurons);
  }
}

void Network::save_potentials(float* potentials) const {
  for (const Cell& cell : cells_)
    potentials = copy_cell(cell, cell.frames, atoms_.channels, potentials);
}

}  // namespace basilar::lca
