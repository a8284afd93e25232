#include "sparse/cuda/learning/network.h"

#include "ops/samples.h"
#include "runtime/error.h"
#include "sparse/learning/network.h"

namespace basilar::cuda {
namespace {

std::vector<Job> jobs_of(const sparse::Grid& grid, const sparse::Batch& batch, Slice slice,
                         ClipSummary& summary) {
  Excerpt whole = {};
  whole.samples = batch.samples;
  whole.kept_end = grid.segments(batch.samples);
  std::vector<Job> jobs;
  for (std::int64_t clip = slice.first; clip < slice.first + slice.count; ++clip) {
    jobs.push_back({whole, batch.sound(clip).data(), &summary, concat("clip ", clip)});
  }
  return jobs;
}

Clips clips_of(const Solver& solver, const Sounds& sounds, std::int64_t samples) {
  const sparse::Range firing = sparse::firing_frames(solver.schedule.grid, samples);
  return {solver.geometry,
          sounds.segments,
          static_cast<int>(solver.schedule.grid.segments(samples)),
          solver.tables.dictionary.channels(),
          firing.begin,
          firing.end - firing.begin};
}

}  // namespace

Network::Network(const Solver& solver, const Stream& stream, const sparse::Batch& batch,
                 Slice slice, int slots)
    : solver_(solver),
      stream_(stream),
      slice_(slice),
      jobs_(jobs_of(solver.schedule.grid, batch, slice, traces_)),
      sounds_(solver, stream, jobs_),
      clips_(clips_of(solver, sounds_, batch.samples)),
      masks_(stream.zeros<unsigned>(slots * sounds_.masks[0].size)),
      quads_(stream.allocate<Quad>(slots * sounds_.drive.size)),
      potential_(stream.allocate<Quad>(slots > 0 ? sounds_.drive.size : 0)),
      history_{{masks_, quads_}, slots, sounds_.masks[0].size},
      caller_(0, &solver.execution.poll, nullptr) {}

void Network::set_thresholds(const std::vector<float>& thresholds, Nonlinearity nonlinearity) {
  thresholds_ = stream_.uploaded(thresholds);
  firing_ = {thresholds_, nonlinearity};
}

void Network::fix_threshold(double threshold) {
  set_thresholds(std::vector(sounds_.segments.size, static_cast<float>(threshold)),
                 Nonlinearity::hard);
}

// Gives Import's faults.
Buffer<int> Network::load(const Dense<const float>& source, Span<Quad> target) const {
  const auto faults = stream_.zeros<int>(1);
  launch(stream_, sounds_.tiles.size,
         Import{clips_, source, firing_, kLargestSample, faults, target, history_.at(0)});
  return faults;
}

void Network::start_from(const float* potentials) {
  std::vector<float> thresholds;
  for (sparse::Level level : sounds_.levels) {
    thresholds.push_back(sparse::first_threshold(solver_.schedule.controller, 0, level));
  }
  set_thresholds(thresholds, solver_.schedule.nonlinearity);
  const auto source = dense(potentials, true);
  const auto faults = load(source, potential_);
  if (!potentials || stream_.downloaded(faults)[0] == 0) return;
  in_context("the state", [&] { check_samples(stream_.downloaded(source.values)); });
}

void Network::take_code(const float* coefficients, Span<Quad> copy) {
  fix_threshold(0);
  load(dense(coefficients, false), copy);
}

void Network::advance(const Activity& before, const Activity& after, Span<double> losses,
                      Span<Quad> change) const {
  launch(stream_, sounds_.tiles.size,
         Advance{clips_, solver_.tables.inhibition.view(), firing_, solver_.schedule.steps[0],
                 sounds_.drive, potential_, before, after, losses, change});
}

void Network::iterate(Span<double> losses, Span<Quad> change) {
  advance(history_.at(done_), history_.at(done_ + 1), losses, change);
  ++done_;
  checkpoint();
}

void Network::checkpoint() {
  if (++checkpoints_ % kIterationsAhead == 0) stream_.wait();
  caller_.checkpoint();
}

void Network::forward(int iterations, const float* potentials, const sparse::Outputs& outputs) {
  const std::int64_t tiles = sounds_.tiles.size;
  const auto shares = stream_.zeros<double>(tiles);
  const auto finish = [&](const Activity& spikes) {
    advance(spikes, {}, shares, {});
    launch(stream_, tiles, Export{clips_, spikes, dense(outputs.coefficients, false)});
  };
  if (iterations > 0) {
    start_from(potentials);
    iterate({}, {});
    while (done_ < iterations) iterate(shares, {});
    finish(history_.at(done_));
    launch(stream_, tiles, Export{clips_, {{}, potential_}, dense(outputs.potentials, true)});
  } else {
    fix_threshold(solver_.schedule.follows_level() ? 0 : solver_.schedule.controller.value);
    solver_.solve(stream_, sounds_, finish);
  }
  launch(
      stream_, slice_.count,
      SumLosses{shares, sounds_.statistics, std::max(1, iterations), slice_.of(outputs.losses, 1)});
}

}  // namespace basilar::cuda
