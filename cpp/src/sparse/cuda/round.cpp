#include "sparse/cuda/round.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>

#include "runtime/cuda/transfer.h"
#include "runtime/error.h"
#include "runtime/parallel.h"
#include "sparse/cuda/kernels.h"
#include "sparse/cuda/sounds.h"
#include "sparse/dictionary/tables.h"

namespace basilar::cuda {
namespace {

constexpr double kPartOfFreeMemory = 0.8;

lca::Plan plan_for_gpu(const Dictionary& dictionary, const EncodeOptions& options,
                       const Execution& execution) {
  require(!std::holds_alternative<MatchingPursuit>(options.solver),
          "matching pursuit picks one spike at a time and runs on the CPU only; "
          "on a GPU, use LCA or PaperLCA");
  return lca::make_plan(dictionary, options, execution);
}

class Round {
 public:
  Round(const Solver& solver, const Stream& stream, const Sounds& sounds)
      : solver_(solver),
        plan_(solver.plan),
        geometry_(solver.geometry),
        stream_(stream),
        sounds_(sounds),
        potential_(stream.allocate<Quad>(sounds.drive.size)) {
    for (int parity : {0, 1}) {
      quads_[parity] = stream.allocate<Quad>(sounds.drive.size);
      ramps_[parity] = stream.allocate<lca::Ramp>(sounds.cells.size);
    }
  }

  Activity compete() {
    const auto levels = stream_.uploaded(sounds_.levels);
    std::vector<float> padded_steps = plan_.steps;
    padded_steps.resize(geometry_.groups * kGroupChannels);
    const auto steps = stream_.uploaded(padded_steps);
    Worker caller(0, &solver_.execution.poll, nullptr);
    for (const lca::Stage& stage : plan_.stages) {
      launch(stream_, divide_up(sounds_.cells.size, kWarp),
             Steer{geometry_.groups, sounds_.cells, plan_.steering, stage, done_ == 0,
                   sounds_.cell_peaks, levels, sounds_.tallies, ramps_[done_ % 2]});
      const bool tallied = needs_tallies(plan_.steering) || &stage == &plan_.stages.back();
      if (stage.trim != lca::Trim::none) {
        trimmed_ = true;
        launch(stream_, sounds_.cells.size,
               Trim{geometry_, sounds_.cells, ramps_[done_ % 2], activity(done_), code()});
        measure();
        if (plan_.trace && &stage == &plan_.stages.back()) add_to_trace();
      }
      for (int left = stage.iterations; left-- > 0;) {
        iterate(steps);
        if (plan_.trace || (tallied && left == 0)) measure();
        const bool to_be_trimmed = needs_tallies(plan_.steering) && done_ == plan_.iterations();
        if (plan_.trace && !to_be_trimmed) add_to_trace();
        if (done_ % kIterationsAhead == 0) stream_.wait();
        caller.checkpoint();
      }
    }
    return code();
  }

  void collect(const SpikeSink& sink) const {
    std::vector<CellSpikes> lists;
    std::int64_t count = 0;
    for_each_kept([&](const Job& job, std::int64_t cell, int index, const lca::Tally& tally) {
      const auto spikes = static_cast<std::int64_t>(tally.spikes);
      if (spikes > 0) {
        lists.push_back({index, count, plan_.grid.first_frame_of(cell) * geometry_.stride});
      }
      count += spikes;
      job.summary->spikes += spikes;
      job.summary->code.samples += static_cast<std::int64_t>(tally.samples);
      job.summary->code.energy += sounds_.whole[index].energy;
      job.summary->code.error += tally.error;
      if (sounds_.knots.empty()) return;
      const auto knots = std::span(sounds_.knots)
                             .subspan(std::size_t{lca::kStepsACell} * index, lca::kStepsACell + 1);
      record_knots(*plan_.baseline, knots, cell, job.summary->code.baseline);
    });

    const SpikeArrays target = sink(count);
    const Memory memory = solver_.placement.memory;
    const Output channel(stream_, memory, target.channel, count);
    const Output sample(stream_, memory, target.sample, count);
    const Output amplitude(stream_, memory, target.amplitude, count);
    launch(stream_, std::ssize(lists),
           Compact{geometry_, code(), stream_.uploaded(lists), channel.span(), sample.span(),
                   amplitude.span()});
    channel.deliver();
    sample.deliver();
    amplitude.deliver();
  }

 private:
  void iterate(Span<const float> steps) {
    const double step = std::ranges::max(plan_.steps);
    const float max_charge = static_cast<float>(1 - std::pow(1 - step, done_ + 1));
    const auto peaks =
        sounds_.cell_peaks.part(0, needs_tallies(plan_.steering) ? sounds_.cell_peaks.size : 0);
    launch(
        stream_, sounds_.tiles.size,
        Iterate{geometry_, sounds_.cells, solver_.tables.inhibition.view(), plan_.nonlinearity,
                done_, max_charge, steps, peaks, sounds_.drive, potential_, sounds_.tiles,
                ramps_[done_ % 2], ramps_[(done_ + 1) % 2], activity(done_), activity(done_ + 1)});
    ++done_;
  }

  void measure() const {
    launch(stream_, sounds_.cells.size,
           Measure{geometry_, sounds_.cells, solver_.tables.atoms.view(), code(), sounds_.tallies});
  }

  // The trimmed spikes lie where another iteration's would.
  Activity code() const { return activity(done_ + trimmed_); }

  // After so many iterations.
  Activity activity(int iterations) const {
    return {sounds_.masks[iterations % 2], quads_[iterations % 2]};
  }

  // Calls visit(job, cell in its clip, cell in the round, tally) for each kept cell, in order.
  template <class Visit>
  void for_each_kept(Visit visit) const {
    const auto tallies = stream_.downloaded(sounds_.tallies);
    for (std::size_t i = 0; i < sounds_.jobs.size(); ++i) {
      const Excerpt& excerpt = sounds_.jobs[i].excerpt;
      for (std::int64_t cell = excerpt.kept_begin; cell < excerpt.kept_end; ++cell) {
        const int index = sounds_.starts[i] + static_cast<int>(cell - excerpt.first_cell);
        visit(sounds_.jobs[i], cell, index, tallies[index]);
      }
    }
  }

  void add_to_trace() const {
    for_each_kept([&](const Job& job, std::int64_t, int, const lca::Tally& tally) {
      CodeSummary& code = job.summary->code;
      code.error_trace.resize(plan_.iterations());
      code.spike_trace.resize(plan_.iterations());
      code.error_trace[done_ - 1] += tally.error;
      code.spike_trace[done_ - 1] += static_cast<std::int64_t>(tally.spikes);
    });
  }

  const Solver& solver_;
  const lca::Plan& plan_;
  const Geometry& geometry_;
  const Stream& stream_;
  const Sounds& sounds_;
  int done_ = 0;  // iterations
  bool trimmed_ = false;

  Buffer<Quad> potential_;
  // By the parity of the iterations done: one of each is read while the other is written.
  std::array<Buffer<Quad>, 2> quads_;
  std::array<Buffer<lca::Ramp>, 2> ramps_;
};

}  // namespace

Solver::Solver(const DeviceDictionary& dictionary, const EncodeOptions& options,
               const Placement& where, const Execution& how)
    : owner(dictionary),
      tables(dictionary.tables()),
      placement(where),
      execution(how),
      plan(plan_for_gpu(tables.dictionary, options, execution)),
      geometry{tables.groups, plan.grid.stride, tables.dictionary.tables().reach(),
               plan.grid.cell_frames} {}

std::int64_t Solver::usable_bytes(const Stream& stream) const {
  const auto bytes = static_cast<std::int64_t>(kPartOfFreeMemory * stream.free_bytes());
  return placement.most_bytes > 0 ? std::min(bytes, placement.most_bytes) : bytes;
}

std::int64_t Solver::other_bytes_a_cell() const {
  constexpr int kRecordBytes = 256;
  const int copies = (placement.memory == Memory::host) + plan.baseline.has_value();
  return kRecordBytes + std::int64_t{sizeof(float)} * copies * geometry.cell_samples();
}

Splitter Solver::splitter(const Stream& stream, std::int64_t host_samples) const {
  // Four arrays over neurons, and a spike from every one of them at the worst.
  constexpr int kQuadBytes = 4 * sizeof(Quad) + kQuadFrames * 16 + 1;
  const std::int64_t quads = std::int64_t{geometry.cell_words()} * kWarp;
  const std::int64_t bytes_a_cell = quads * kQuadBytes + other_bytes_a_cell();
  // Kernels count quads in 32 bits.
  return {plan, bytes_a_cell, INT_MAX / quads - 1, usable_bytes(stream), host_samples};
}

void Solver::solve(const Stream& stream, std::span<const Job> jobs, const SpikeSink& sink) const {
  const Sounds sounds(*this, stream, jobs);
  Round round(*this, stream, sounds);
  round.compete();
  round.collect(sink);
}

void Solver::solve(const Stream& stream, const Sounds& sounds,
                   const std::function<void(const Activity&)>& use) const {
  Round round(*this, stream, sounds);
  use(round.compete());
}

}  // namespace basilar::cuda
