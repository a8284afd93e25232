#include "ops/population/design.h"

#include <cmath>

#include "ops/population/kernel.h"
#include "pipeline/chain.h"
#include "runtime/aligned.h"

namespace basilar {
namespace {

// Sums are exact while the fibres' mean rate is under this, in spikes/s.
constexpr double kMaxRate = 1 << 22;

// What is summed, in some of the channels.
struct Terms {
  int fibers, lanes;
  int planes;      // of the sum: ears times trials
  double rounder;  // see ChannelSumJob
  double fs;
  AlignedVector<float> weights = {};  // [fiber][lane]
};

class SumStage final : public Stage {
 public:
  SumStage(Terms terms, int max_samples)
      : terms_(std::make_shared<Terms>(std::move(terms))),
        whole_sums_(std::size_t{1} * max_samples * terms_->planes) {}

  int process(const Block& rate, int samples, const StageOutputs& outputs) override {
    sum_({terms_->weights.data(), terms_->fibers, terms_->lanes, rate, samples * terms_->planes,
          terms_->rounder, zeros(samples, outputs)});
    return give(samples, outputs);
  }

  // A spike is a rate of fs for one sample.
  int process_spikes(std::span<const Firing> spikes, int samples,
                     const StageOutputs& outputs) override {
    const auto& [fibers, lanes, planes, rounder, fs, weights] = *terms_;
    double* sums = zeros(samples, outputs);
    for (const auto [sample, train] : spikes) {
      const std::uint32_t fiber = train / planes;  // counted through the channels
      const double term = weights[std::size_t{fiber % fibers} * lanes + fiber / fibers] * fs;
      sums[std::size_t{sample - first_} * planes + train % planes] += (term + rounder) - rounder;
    }
    first_ += samples;
    return give(samples, outputs);
  }

  std::unique_ptr<Stage> clone() const override { return std::make_unique<SumStage>(*this); }

 private:
  double* zeros(int samples, const StageOutputs& outputs) {
    std::vector<double>& sums = outputs.sums ? *outputs.sums : whole_sums_;
    whole_sums_.clear();
    const std::size_t before = sums.size();
    sums.resize(before + std::size_t{1} * samples * terms_->planes);
    return sums.data() + before;
  }

  int give(int samples, const StageOutputs& outputs) {
    for (std::size_t i = 0; i < whole_sums_.size(); ++i) {
      outputs.signals[0].data[i * kLanes] = static_cast<float>(whole_sums_[i]);
    }
    whole_sums_.clear();
    return samples;
  }

  std::shared_ptr<const Terms> terms_;
  std::vector<double> whole_sums_;
  std::uint32_t first_ = 0;  // sample of the next block
  void (*sum_)(const ChannelSumJob&) = BASILAR_SELECT(sum_channels);
};

class SumBackward final : public BackwardPass {
 public:
  explicit SumBackward(Terms terms) : terms_(std::move(terms)) {}

  bool is_linear() const override { return true; }

  void backward(const Chunk& chunk) override {
    float* grad_rate = chunk.grad_input.data;
    for (std::ptrdiff_t i = 0; i < chunk.samples * terms_.planes; ++i) {
      const float grad = chunk.grad_outputs.signals[0].data[i * kLanes];
      for (const float weight : terms_.weights) *grad_rate++ += weight * grad;
    }
  }

 private:
  const Terms terms_;
};

class SumDesign final : public Design {
 public:
  SumDesign(std::vector<std::vector<double>> weights, const Upstream& upstream)
      : weights_(std::move(weights)),
        runs_(fiber_runs_of(upstream.info, upstream.source())),
        partial_info_(upstream.continued) {
    const bool spikes = upstream.source().kind == Kind::spikes;
    double total = 0;
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      fibers_ += runs_[run].count;
      total += runs_[run].count * std::reduce(weights_[run].begin(), weights_[run].end());
    }
    rounder_ = std::ldexp(3, std::ilogb(std::max(total, 1e-30) * kMaxRate) + 1);

    info_ = upstream.continued;
    info_.linear = true;
    info_.differentiable = !spikes;
    Port& sum = info_.ports[0];
    sum.trials = spikes ? upstream.trials : upstream.source().trials;
    sum.leading = {info_.ears, sum.trials}, sum.fiber_runs = {FiberRun{}};
    std::erase(sum.leading, 1);
    if (!spikes && !upstream.source().unit.empty()) sum.unit = upstream.source().unit;

    partial_info_.cost = spikes ? 0.05 : 0.05 * fibers_ * sum.planes();
    partial_info_.ports[0].leading = {};
    info_.cost = partial_info_.cost * info_.channels;
    info_.coupled = true, info_.channels = 1, info_.cf = {};
  }

  std::unique_ptr<Stage> open(const StageSetup& setup) const override {
    return std::make_unique<SumStage>(all_terms(), setup.max_samples);
  }
  std::unique_ptr<BackwardPass> open_backward(const StageSetup&) const override {
    return std::make_unique<SumBackward>(all_terms());
  }
  std::unique_ptr<Design> partial_sums() const override { return std::make_unique<Partial>(*this); }

 private:
  struct Partial final : Design {
    explicit Partial(const SumDesign& its_whole) : whole(its_whole) { info_ = whole.partial_info_; }

    std::unique_ptr<Stage> open(const StageSetup& setup) const override {
      return std::make_unique<SumStage>(whole.terms(setup.channels), 0);
    }

    const SumDesign& whole;
  };

  Terms terms(std::span<const int> channels) const {
    Terms made = {fibers_, padded(std::ssize(channels)), info_.ports[0].planes(), rounder_,
                  info_.fs};
    made.weights.resize(std::size_t{1} * made.fibers * made.lanes);
    float* row = made.weights.data();
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      for (int fiber = 0; fiber < runs_[run].count; ++fiber, row += made.lanes) {
        std::ranges::transform(
            channels, row, [&](int channel) { return static_cast<float>(weights_[run][channel]); });
      }
    }
    return made;
  }

  Terms all_terms() const {
    std::vector<int> channels(partial_info_.channels);
    std::iota(channels.begin(), channels.end(), 0);
    return terms(channels);
  }

  std::vector<std::vector<double>> weights_;
  std::vector<FiberRun> runs_;
  StageInfo partial_info_;
  int fibers_ = 0;
  double rounder_;
};

}  // namespace

std::unique_ptr<Design> design_population(std::vector<std::vector<double>> weights,
                                          const Upstream& upstream) {
  return std::make_unique<SumDesign>(std::move(weights), upstream);
}

}  // namespace basilar
