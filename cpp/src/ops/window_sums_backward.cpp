#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/window_sums.h"
#include "ops/window_sums_kernel.h"
#include "runtime/aligned.h"

namespace basilar {

// A window ends in the chunk of its last sample, so its gradient comes before any sample needs it.
class WindowSums::Backward final : public BackwardPass {
 public:
  Backward(const WindowSums& design, int lanes, int max_samples)
      : design_(design),
        shape_(design.shape_),
        lanes_(lanes),
        slots_(design.started(shape_.length + max_samples + shape_.lead + shape_.trail) + 2),
        grad_sums_(slots_ * lanes) {}

  bool is_linear() const override { return !shape_.rms && !shape_.non_negative; }

  void backward(const Chunk& chunk) override {
    for (int i = chunk.given - 1; i >= 0; --i) {
      take_gradient(chunk.first_output + i, chunk.outputs.signals[0].from(i).data,
                    chunk.grad_outputs.signals[0].from(i).data);
    }
    windows_ = std::max(windows_, chunk.first_output + chunk.given);
    if (chunk.samples == 0) return;
    const std::int64_t position = shape_.lead + chunk.first_input;
    const auto held = [&](int sample) { return Block{chunk.grad_input.from(sample).data}; };
    if (std::exchange(is_last_, false)) {
      spread({}, held(chunk.samples - 1), position + chunk.samples, shape_.trail);
    }
    spread(chunk.input, chunk.grad_input, position, chunk.samples);
    if (chunk.first_input == 0) spread({}, held(0), 0, shape_.lead);
  }

 private:
  float* grad_sum(std::int64_t window) { return &grad_sums_[window % slots_ * lanes_]; }

  void take_gradient(std::int64_t window, const float* result, const float* grad_result) {
    if (shape_.rms) {
      grad_of_power_(result, grad_result, lanes_, log_floor_, shape_.floor > 0, grad_sum(window));
    } else if (shape_.non_negative) {
      grad_of_carried_(result, grad_result, grad_sum(window + 1), lanes_, grad_sum(window));
    } else {
      std::copy_n(grad_result, lanes_, grad_sum(window));
    }
  }

  // Adds the windows' gradients to those of the samples from this position on.
  void spread(const Block& signal, const Block& grad, std::int64_t position, int samples) {
    const auto start_of = [&](std::int64_t window) { return window * shape_.down / shape_.up; };
    for (int done = 0; done < samples; done += kGrid) {
      const std::int64_t from = position + done, to = position + std::min(samples, done + kGrid);
      const std::int64_t end = std::min(design_.started(to), windows_);
      for (std::int64_t window = design_.started(from - shape_.length + 1); window < end;) {
        const std::int64_t first = std::max(from, start_of(window));
        WindowJob job = {
            signal.from(first - position).data, grad.stride, 0, lanes_, shape_.rms, 0, {}, {}};
        for (; job.windows < kWindowsAtOnce && window < end; ++job.windows, ++window) {
          const std::int64_t start = start_of(window), phase = window * shape_.down % shape_.up;
          job.weights[job.windows] = &design_.weights_[design_.first_weight(phase) + first - start];
          job.sums[job.windows] = grad_sum(window);
          job.samples = static_cast<int>(std::min(to, start + shape_.length) - first);
        }
        spread_(job, grad.from(first - position).data);
      }
    }
  }

  const WindowSums& design_;
  const WindowShape shape_;
  const float log_floor_ = std::log(shape_.floor) + 1e-5f;  // the frames' own log is rounded
  const int lanes_;
  const std::int64_t slots_;
  AlignedVector<float> grad_sums_;  // for an RMS, of half the mean square
  std::int64_t windows_ = 0;        // in the whole stream
  bool is_last_ = true;
  decltype(&grad_of_power<Isa::sse2>) grad_of_power_ = BASILAR_SELECT(grad_of_power);
  decltype(&grad_of_carried<Isa::sse2>) grad_of_carried_ = BASILAR_SELECT(grad_of_carried);
  void (*spread_)(const WindowJob&, float*) = BASILAR_SELECT(spread_windows);
};

std::unique_ptr<BackwardPass> WindowSums::open_backward(const StageSetup& setup) const {
  return std::make_unique<Backward>(*this, lanes(setup), setup.max_samples);
}

}  // namespace basilar
