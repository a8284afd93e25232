#include "sparse/pursuit/solver.h"

#include <algorithm>

namespace basilar::sparse {
namespace {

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

void PursuitSolver::iterate(SegmentSpan block, int iteration, Scratch& scratch) const {
  scratch.fired.resize(neurons_);
  scratch.neurons.resize(neurons_per_block_);
  for (std::size_t i = 0; i < inner(block).size(); ++i)
    pursue(block.subspan(i, 3), iteration, scratch);
}

// Even and odd segments take turns, so that no two picks can overlap unseen.
void PursuitSolver::pursue(SegmentSpan three, int iteration, Scratch& scratch) const {
  Segment& segment = *three[1];
  segment.ramp.threshold *= segment.ramp.factor;
  if (iteration % 2 != segment.turn || !segment.can_fire()) return;
  std::vector<Spike>& fired = segment.fired[iteration % 2];
  fired.clear();
  gather_fired(three, iteration, scratch);
  const float* inhibited = scratch.near.empty() ? nullptr : scratch.neurons.data();
  if (inhibited)
    kernels_.inhibit(table_, scratch.near.data(), static_cast<int>(scratch.near.size()),
                     schedule_.grid.segment_frames, scratch.neurons.data());
  if (!inhibited && segment.best_score <= segment.ramp.threshold) return;
  segment.drive.resize(neurons_);
  if (segment.weight.empty()) {
    segment.weight.resize(neurons_);
    for (int first = 0; first < atoms_.lanes; first += kLanes) {
      std::fill(segment.weight.begin() + neuron(segment.frames.begin, first),
                segment.weight.begin() + neuron(segment.frames.end, first), 1.f);
    }
  }
  scratch.taken.resize(neurons_);
  scratch.peaks.resize(neurons_ / kRunFrames);
  const PursuitResult result =
      kernels_.pursue(table_,
                      {segment.drive.data(), segment.weight.data(), inhibited, scratch.taken.data(),
                       scratch.peaks.data(), schedule_.grid.segment_frames, segment.ramp.threshold,
                       schedule_.refit_gain, neurons_ / 4},
                      scratch.fired.data());
  segment.best_score = result.peak;
  if (result.spikes == 0) return;
  fired.assign(scratch.fired.begin(), scratch.fired.begin() + result.spikes);
  add_spikes(segment.picked, fired, scratch.merged);
  segment.picked = scratch.merged;
}

}  // namespace basilar::sparse
