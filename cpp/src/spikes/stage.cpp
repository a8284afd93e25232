// A generator behind a rate that is given at every sample.
#include "runtime/aligned.h"
#include "spikes/fibers.h"
#include "spikes/search.h"

namespace basilar {
namespace {

struct SampledRate {
  static constexpr double unit = 1;

  Block block;
  std::int64_t first;
  int samples;
  const double* totals;
  const double* sums;  // in tiles of kLanes lanes, with a row after each sample and one of zeros
  std::ptrdiff_t tile;

  float at(int lane, int n) const { return block.data[n * block.stride + lane]; }
  double total(int lane) const { return totals[lane]; }
  const double* sums_of(unsigned lane) const { return sums + lane / kLanes * tile + lane % kLanes; }
  double sum_before(int lane, int n) const { return sums_of(lane)[n * kLanes]; }

  int locate(const int* due, int count, const int* lanes, const double* thresholds,
             int* found) const {
    find_rows(
        count, samples, [&](int i) { return sums_of(lanes[due[i]]); },
        [&](int i) { return thresholds[due[i]]; }, found);
    return count;
  }
};

class GeneratorStage final : public Stage {
 public:
  GeneratorStage(const GeneratorDesign& design, const StageSetup& setup, int plane)
      : coefficients_(design.coefficients),
        fibers_(design, setup),
        totals_(std::size_t{1} * design.info().ears * design.rate_trials * design.classes * plane),
        sums_(totals_.size() * (setup.max_samples + 1)),
        tile_(std::ptrdiff_t{setup.max_samples + 1} * kLanes) {
    fibers_.trains().each([&](TrainLabel label) {
      const int rate = label.ear * design.rate_trials + label.trial % design.rate_trials;
      fibers_.add((rate * design.classes + label.fiber / design.fibers) * plane + label.channel,
                  label, setup);
    });
  }

  int process(const Block& rate, int samples, const StageOutputs& outputs) override {
    for (std::size_t lane = 0; lane < totals_.size(); lane += kLanes) {
      sum_hazards_(coefficients_, {rate.data + lane, rate.stride, samples, &totals_[lane],
                                   &sums_[lane / kLanes * tile_ + kLanes]});
    }
    const SampledRate summed = {rate, position_, samples, totals_.data(), sums_.data(), tile_};
    fibers_.run(0, fibers_.size(), summed, *outputs.spikes[0]);
    position_ += samples;
    return samples;
  }

 private:
  const SpikeCoefficients& coefficients_;
  GeneratorFibers fibers_;
  AlignedVector<double> totals_, sums_;
  std::ptrdiff_t tile_;
  std::int64_t position_ = 0;
  decltype(&sum_hazards<Isa::sse2>) sum_hazards_ = BASILAR_SELECT(sum_hazards);
};

}  // namespace

std::unique_ptr<Stage> GeneratorDesign::open(const StageSetup& setup) const {
  return std::make_unique<GeneratorStage>(*this, setup, padded(std::ssize(setup.channels)));
}

}  // namespace basilar
