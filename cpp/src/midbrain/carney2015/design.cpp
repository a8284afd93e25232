#include "midbrain/carney2015/design.h"

#include <algorithm>
#include <cmath>

#include "pipeline/buffers.h"

namespace basilar::carney {
namespace {

// A job with its state, which starts at zero.
class Cells {
 public:
  Cells(const Job& design, int planes, const StageSetup& setup) : job_(design) {
    const int channels = static_cast<int>(setup.channels.size());
    job_.lanes = (planes - 1) * padded(channels) + channels;
    while (job_.cells > 1 && !setup.wanted[kPortOf[job_.cells - 1]]) --job_.cells;
    for (int c = 0; c < job_.cells; ++c) job_.rows += kFilterRows + job_.coefficients[c].slots;
    state_.resize(std::size_t{1} * job_.rows * padded(job_.lanes));
  }

  // The job of the next so many samples.
  Job advance(int samples) {
    Job job = job_;
    job.state = state_.data(), job.samples = samples;
    for (int c = 0; c < kCells; ++c)
      job_.slot[c] = (job.slot[c] + samples) % job.coefficients[c].slots;
    return job;
  }

  // As if these rates had always been there.
  void settle(const float* nerve) {
    for (int lane = 0; lane < job_.lanes; ++lane) {
      float* row = &state_[std::size_t{1} * job_.rows * (lane - lane % kLanes) + lane % kLanes];
      float e = nerve[lane], i = e;
      for (int c = 0; c < job_.cells; ++c) {
        const Coefficients& k = job_.coefficients[c];
        for (int r = 0; r < kFilterRows + k.slots; ++r, row += kLanes)
          *row = r < kFilterRows / 2 ? e : i;
        i = std::max(k.gain_e * e - k.gain_i * i, 0.f);
        if (c == kNucleus) e = i;
      }
    }
  }

 private:
  Job job_;
  AlignedVector<float> state_;
};

class CellsStage final : public Stage {
 public:
  explicit CellsStage(Cells cells) : cells_(std::move(cells)) {}

  int process(const Block& rate, int samples, const StageOutputs& outputs) override {
    if (!std::exchange(started_, true)) cells_.settle(rate.data);
    Job job = cells_.advance(samples);
    job.input = rate;
    for (int c = 0; c < kCells; ++c) job.outputs[c] = outputs.signals[kPortOf[c]];
    run_(job);
    return samples;
  }

  std::unique_ptr<Stage> clone() const override { return std::make_unique<CellsStage>(*this); }

 private:
  Cells cells_;
  bool started_ = false;
  void (*run_)(const Job&) = BASILAR_SELECT(run_cells);
};

// Every cell's output says where its rectifier passed, so this keeps those that are not wanted too.
class CellsBackward final : public BackwardPass {
 public:
  CellsBackward(Cells cells, int planes, const StageSetup& setup) : grad_state_(std::move(cells)) {
    for (int port = 0; port < kCells; ++port) {
      const int lanes = padded(std::ssize(setup.channels));
      if (!setup.wanted[port]) outputs_[port].allocate(setup.max_samples, planes, lanes);
      gradients_[port].allocate(setup.max_samples, planes, lanes);
    }
  }

  int recompute(Stage& checkpoint, const Block& rate, int samples,
                const StageOutputs& outputs) override {
    return checkpoint.process(rate, samples, with_all(outputs));
  }

  void backward(const Chunk& chunk) override {
    if (chunk.samples == 0) return;
    BackwardJob job = {
        grad_state_.advance(chunk.samples), {}, chunk.grad_input, chunk.first_input == 0};
    for (int c = 0; c < job.forward.cells; ++c) {
      const int port = kPortOf[c];
      job.forward.outputs[c] = with_all(chunk.outputs).signals[port];
      const Block &given = chunk.grad_outputs.signals[port],
                  &own = job.grad_outputs[c] = gradients_[port].block;
      given.data ? std::copy_n(given.data, chunk.samples * own.stride, own.data)
                 : std::fill_n(own.data, chunk.samples * own.stride, 0.f);
    }
    run_(job);
  }

 private:
  StageOutputs with_all(StageOutputs outputs) const {
    for (int port = 0; port < kCells; ++port) {
      if (!outputs.signals[port].data) outputs.signals[port] = outputs_[port].block;
    }
    return outputs;
  }

  Cells grad_state_;
  BlockBuffer outputs_[kCells], gradients_[kCells];
  void (*run_)(const BackwardJob&) = BASILAR_SELECT(run_cells_backward);
};

class CellsDesign final : public Design {
 public:
  CellsDesign(const std::array<CellConstants, kCells>& constants, const StageInfo& continued) {
    info_ = continued;
    info_.cost = 0.4 * planes();
    info_.differentiable = true;
    const auto step = [&](double tau) {
      return static_cast<float>(-std::expm1(-1 / (tau * info_.fs)));
    };
    for (int c = 0; c < kCells; ++c) {
      const auto [tau_e, tau_i, delay, gain_e, gain_i] = constants[c];
      job_.coefficients[c] = {step(tau_e), step(tau_i), static_cast<float>(gain_e),
                              static_cast<float>(gain_i),
                              static_cast<int>(std::lround(delay * info_.fs)) + 1};
    }
    job_.cells = kCells;
  }

  std::unique_ptr<Stage> open(const StageSetup& setup) const override {
    return std::make_unique<CellsStage>(Cells(job_, planes(), setup));
  }
  std::unique_ptr<BackwardPass> open_backward(const StageSetup& setup) const override {
    return std::make_unique<CellsBackward>(Cells(job_, planes(), setup), planes(), setup);
  }

 private:
  int planes() const { return info_.ports[0].planes(); }

  Job job_ = {};
};

}  // namespace

std::unique_ptr<Design> make_design(const std::array<CellConstants, kCells>& constants,
                                    const StageInfo& continued) {
  return std::make_unique<CellsDesign>(constants, continued);
}

}  // namespace basilar::carney
