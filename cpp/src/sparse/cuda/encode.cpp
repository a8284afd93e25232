#include <algorithm>
#include <limits>

#include "basilar/cuda.h"
#include "ops/samples.h"
#include "runtime/error.h"
#include "sparse/cuda/round.h"

namespace basilar::cuda {
namespace {

// What a LongEncoder gathers on the host before it solves: 128 MB.
constexpr std::int64_t kGatheredSamples = 1 << 25;

SpikeSink append_to(SpikeList& spikes) {
  return [&spikes](std::int64_t count) -> SpikeArrays {
    const auto grow = [&](auto& values) {
      values.resize(values.size() + count);
      return values.data() + values.size() - count;
    };
    return {grow(spikes.channel), grow(spikes.sample), grow(spikes.amplitude)};
  };
}

}  // namespace

std::vector<ClipSummary> encode(const DeviceDictionary& dictionary,
                                std::span<const std::span<const float>> clips,
                                const SpikeSink& sink, const EncodeOptions& options,
                                const Placement& placement, const Execution& execution) {
  const Solver solver(dictionary, options, placement, execution);
  const sparse::Grid& grid = solver.schedule.grid;
  const Stream stream(solver.tables.device, placement.stream);
  const Splitter splitter = solver.splitter(stream, std::numeric_limits<std::int64_t>::max());
  std::vector<ClipSummary> summaries(clips.size());
  std::vector<Job> jobs;
  std::int64_t segments = 0;
  for (std::size_t clip = 0; clip < clips.size(); ++clip) {
    const std::int64_t samples = std::ssize(clips[clip]);
    for (std::int64_t kept = 0; kept < grid.segments(samples);) {
      const Excerpt excerpt = splitter.cut(kept, samples);
      if (segments > 0 && segments + grid.segments(excerpt.samples) > splitter.batch_capacity()) {
        solver.solve(stream, jobs, sink);
        jobs.clear();
        segments = 0;
      }
      jobs.push_back({excerpt, clips[clip].data() + excerpt.first_sample, &summaries[clip],
                      clips.size() > 1 ? "clip " + std::to_string(clip) : ""});
      segments += grid.segments(excerpt.samples);
      kept = excerpt.kept_end;
    }
  }
  solver.solve(stream, jobs, sink);
  return summaries;
}

struct LongEncoder::State {
  State(const DeviceDictionary& dictionary, const EncodeOptions& options, std::int64_t most_bytes,
        const Execution& execution)
      : solver(dictionary, options, {.most_bytes = most_bytes}, execution),
        hold(Stream(solver.tables.device, nullptr).memory_hold()),
        splitter(solver.splitter(Stream(solver.tables.device, nullptr), kGatheredSamples)) {}

  std::int64_t samples() const { return splitter.first_sample(kept) + std::ssize(gathered); }

  void solve(SpikeList& spikes) {
    const Job job = {splitter.cut(kept, samples()), gathered.data(), &summary, ""};
    solver.solve(Stream(solver.tables.device, nullptr), {&job, 1}, append_to(spikes));
    kept = job.excerpt.kept_end;
    gathered.erase(gathered.begin(),
                   gathered.begin() + (splitter.first_sample(kept) - job.excerpt.first_sample));
  }

  const Solver solver;
  const MemoryHold hold;  // from one excerpt to the next
  const Splitter splitter;
  std::int64_t kept = 0;        // the segments that are done
  std::vector<float> gathered;  // from the first sample that the next excerpt needs
  ClipSummary summary;
};

LongEncoder::LongEncoder(const DeviceDictionary& dictionary, const EncodeOptions& options,
                         std::int64_t most_bytes, const Execution& execution)
    : state_(std::make_unique<State>(dictionary, options, most_bytes, execution)) {}
LongEncoder::~LongEncoder() = default;

std::unique_ptr<LongEncoder::State> LongEncoder::take_state() {
  require(state_ != nullptr, "this encoder has finished or failed; make a new one");
  return std::move(state_);
}

void LongEncoder::push(std::span<const float> samples, SpikeList& spikes) {
  auto state = take_state();
  check_samples(samples, state->samples());
  // One sample more than an excerpt holds shows that the sound goes on after it.
  const std::size_t full = std::max<std::int64_t>(0, state->splitter.capacity() - 1) *
                               state->solver.geometry.segment_samples() +
                           1;
  state->gathered.reserve(full);
  while (!samples.empty()) {
    const auto piece = samples.first(std::min(samples.size(), full - state->gathered.size()));
    state->gathered.insert(state->gathered.end(), piece.begin(), piece.end());
    samples = samples.subspan(piece.size());
    if (state->gathered.size() == full) state->solve(spikes);
  }
  state_ = std::move(state);
}

CodeSummary LongEncoder::finish(SpikeList& spikes) {
  const auto state = take_state();
  state->solve(spikes);
  return std::move(state->summary.code);
}

}  // namespace basilar::cuda
