#include <algorithm>
#include <numeric>

#include "basilar/sparse_code.h"
#include "runtime/error.h"
#include "sparse/sweep.h"

namespace basilar {
namespace {

SparseCode encode_clip(const sparse::SegmentSolver& solver, std::span<const float> sound,
                       const Execution& execution) {
  SparseCode code;
  sparse::Sweep sweep(solver, execution);
  sweep.push(sound, code.spikes);
  code.summary = sweep.finish(code.spikes);
  return code;
}

}  // namespace

std::vector<SparseCode> encode(const Dictionary& dictionary,
                               std::span<const std::span<const float>> clips,
                               const EncodeOptions& options, const Execution& execution) {
  const auto owner = sparse::make_solver(dictionary, options, execution);
  const sparse::SegmentSolver& solver = *owner;
  std::vector<SparseCode> codes(clips.size());
  const auto encode_one = [&](std::size_t clip, const Execution& own) {
    try {
      codes[clip] = encode_clip(solver, clips[clip], own);
    } catch (const std::invalid_argument& error) {
      if (clips.size() == 1) throw;
      fail("clip ", clip, ": ", error.what());
    }
  };

  const auto segments_of = [&](std::size_t clip) {
    return solver.schedule().grid.segments(std::ssize(clips[clip]));
  };
  std::vector<std::size_t> order(clips.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), segments_of);
  std::int64_t segments_left = 0;
  for (std::size_t clip : order) segments_left += segments_of(clip);
  const int threads =
      useful_threads(execution, 64 * solver.seconds_per_iteration() * segments_left);

  // A clip that is well over one thread's share gets all threads; the rest get one each.
  std::size_t next = 0;
  for (; next < order.size() && segments_of(order[next]) * threads > 1.2 * segments_left &&
         (segments_of(order[next]) >= 24 * threads || next + 1 == order.size());
       ++next) {
    encode_one(order[next], execution);
    segments_left -= segments_of(order[next]);
  }
  parallel_for(order.size() - next, threads, execution, [&](std::size_t task, Worker& worker) {
    encode_one(order[next + task], {.threads = 1, .poll = [&] { worker.checkpoint(); }});
  });
  return codes;
}

SparseCode encode(const Dictionary& dictionary, std::span<const float> sound,
                  const EncodeOptions& options, const Execution& execution) {
  return encode_clip(*sparse::make_solver(dictionary, options, execution), sound, execution);
}

struct LongEncoder::State {
  State(const Dictionary& dictionary, const EncodeOptions& options, const Execution& how)
      : execution(how),
        solver(sparse::make_solver(dictionary, options, execution)),
        sweep(*solver, execution) {}

  const Execution execution;
  const std::unique_ptr<const sparse::SegmentSolver> solver;
  sparse::Sweep sweep;
};

LongEncoder::LongEncoder(const Dictionary& dictionary, const EncodeOptions& options,
                         const Execution& execution)
    : state_(std::make_unique<State>(dictionary, options, execution)) {}
LongEncoder::LongEncoder(LongEncoder&&) noexcept = default;
LongEncoder& LongEncoder::operator=(LongEncoder&&) noexcept = default;
LongEncoder::~LongEncoder() = default;

std::unique_ptr<LongEncoder::State> LongEncoder::take_state() {
  require(state_ != nullptr, "this encoder has finished or failed; make a new one");
  return std::move(state_);
}

void LongEncoder::push(std::span<const float> samples, SpikeList& spikes) {
  auto state = take_state();
  state->sweep.push(samples, spikes);
  state_ = std::move(state);
}

CodeSummary LongEncoder::finish(SpikeList& spikes) { return take_state()->sweep.finish(spikes); }

}  // namespace basilar
