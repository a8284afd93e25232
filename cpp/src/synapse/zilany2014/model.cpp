#include "basilar/zilany2014_synapse.h"
#include "spikes/stepped_generator.h"
#include "synapse/calibration.h"
#include "synapse/fiber_choice.h"
#include "synapse/power_law/stage.h"
#include "synapse/zilany2014/stores.h"

namespace basilar {
namespace {

constexpr double kTypeNoise[] = {3, 30, 200};
// The RMS at which a 1 kHz sine raises the high type's firing by 20 spikes/s: as motion, and as the
// potential that the hair cell makes of that.
constexpr double kThresholdMotion = 7.2e-6, kThresholdVolts = 9.1e-4;

int type_with(double spont) {
  // A rate may have passed through float32.
  const auto matches = [=](double other) { return std::abs(spont / other - 1) < 1e-6; };
  const auto found = std::ranges::find_if(kTypeSpont, matches);
  require(found != std::end(kTypeSpont), "spont must be 0.1, 4 or 100, not ", spont);
  return static_cast<int>(found - kTypeSpont);
}

int type_of(const FiberChoice& choice, int fiber) {
  const int kind = place_of(choice, fiber).kind;
  return std::holds_alternative<Fibers>(choice.fibers) ? kind
                                                       : type_with(given_spont(choice, kind));
}

// Each has a drive of its own.
std::vector<int> types_in(const FiberChoice& choice) {
  std::vector<int> types;
  for (int fiber = 0, count = count_fibers(choice); fiber < count; ++fiber) {
    const int type = type_of(choice, fiber);
    if (std::ranges::count(types, type) == 0) types.push_back(type);
  }
  return types;
}

PowerLawSettings settings_for(const Zilany2014Synapse& p) {
  return {.fibers = count_fibers(p.choice),
          .fiber_runs = fiber_runs(p.choice),
          .max_trains = 1000000,
          .drives = static_cast<int>(types_in(p.choice).size()),
          .law = p.power_law,
          .noise = p.noise,
          .fast_gain = 0.25,
          .tail_slope = 0,
          .calibration = p.calibration,
          .threshold_motion = kThresholdMotion,
          .threshold_volts = kThresholdVolts};
}

class SynapseDesign final : public PowerLawDesign {
 public:
  SynapseDesign(const Zilany2014Synapse& p, const Upstream& upstream)
      : PowerLawDesign(settings_for(p), upstream),
        types(types_in(p.choice)),
        generator(SpikeLaw::jackson, 1, {}, upstream.trials, info_, info_.ports[kRatePort]),
        choice_(p.choice) {}

  std::unique_ptr<Stage> open(const StageSetup& setup) const override;

  std::int64_t most_spikes(int port, std::int64_t samples) const override {
    return generator.most_spikes(port, samples);
  }

  int drive_of(int fiber) const override {
    return static_cast<int>(std::ranges::find(types, type_of(choice_, fiber)) - types.begin());
  }

  FiberInput input_of(int, int, int fiber) const override {
    return {1, 0, kTypeNoise[type_of(choice_, fiber)]};
  }

  const std::vector<int> types;
  const GeneratorDesign generator;

 private:
  const FiberChoice& choice_;
};

class SynapseStage final : public PowerLawStage {
 public:
  SynapseStage(const SynapseDesign& design, const StageSetup& setup)
      : PowerLawStage(design, setup),
        design_(design),
        vectors_(padded(channels_) / kLanes),
        stores_(design.info().ears * design.types.size() * vectors_) {
    for (int lane = 0; lane < std::ssize(stores_) * kLanes; ++lane) {
      const int channel = setup.channels[std::min(lane % padded(channels_), channels_ - 1)];
      design_stores(design.types[lane / padded(channels_) % design.types.size()],
                    design.settings.law, design.info().cf[channel], design.info().fs,
                    stores_[lane / kLanes], lane % kLanes);
    }
    const int max_given = design.max_given(setup.max_samples);
    if (setup.wanted[kMeanRatePort] || setup.wanted[kVarRatePort]) {
      mean_.resize(max_given * kLanes), variance_.resize(mean_.size());
    }
    if (!setup.wanted[kSpikesPort]) return;
    fibers_.emplace(design.generator, setup, max_given / design.filter.ratio() + 1);
    each_train(
        [&](int group, int lane, TrainLabel label) { fibers_->add(group, lane, label, setup); });
  }

 private:
  void volts_to_drives(const Block& drives, int samples) override {
    const int types = design_.settings.drives;
    // Backwards, since an ear's first drive replaces its potential.
    for (int plane = design_.info().ears * types - 1; plane >= 0; --plane) {
      run_stores_({&stores_[plane * vectors_],
                   channels_,
                   samples,
                   {drives.data + (plane - plane % types) * drives.plane_stride, drives.stride},
                   {drives.data + plane * drives.plane_stride, drives.stride}});
    }
  }

  void take_rate(int group, const SteppedRate& rate, const StageOutputs& outputs) override {
    if (!mean_.empty()) {
      apply_dead_time_({rate.tile, groups_[group].count, rate.samples,
                        static_cast<float>(design_.generator.refractoriness.dead_time),
                        mean_.data(), variance_.data()});
      groups_[group].scatter(mean_.data(), rate.samples, outputs.signals[kMeanRatePort]);
      groups_[group].scatter(variance_.data(), rate.samples, outputs.signals[kVarRatePort]);
    }
    if (fibers_) fibers_->run(group, rate, *outputs.spikes[kSpikesPort]);
  }

  const SynapseDesign& design_;
  int vectors_;  // in a plane
  AlignedVector<StoreLanes> stores_;
  AlignedVector<float> mean_, variance_;
  std::optional<SteppedGenerator> fibers_;
  void (*run_stores_)(const StoresJob&) = BASILAR_SELECT(run_stores);
  void (*apply_dead_time_)(const DeadTimeJob&) = BASILAR_SELECT(apply_dead_time);
};

std::unique_ptr<Stage> SynapseDesign::open(const StageSetup& setup) const {
  return std::make_unique<SynapseStage>(*this, setup);
}

class SynapseModel final : public ModelWith<SynapseModel, Zilany2014Synapse> {
 public:
  static constexpr std::string_view kName = "zilany2014_synapse";
  static constexpr Kind kTakes[] = {Kind::motion, Kind::potential};

  std::vector<Port> ports() const override {
    return {{"spikes", "", Kind::spikes},
            {"rate", "1/s", Kind::rate},
            {"mean_rate", "spikes/s", Kind::rate},
            {"var_rate", "spikes/s"}};
  }
  bool binaural() const override { return true; }

  static void declare(Parameters& p, Fields& field) {
    fiber_fields(p.choice, field, kPositive);
    power_law_fields(p.power_law, p.noise, field);
    calibration_fields(p.calibration, field);
  }

  void validate() const {
    for (double spont : parameters_.choice.spont) type_with(spont);
  }

  double working_rate(double fs) const override { return power_law_rate(fs); }

  std::unique_ptr<Design> design(const Upstream& upstream) const override {
    return std::make_unique<SynapseDesign>(parameters_, upstream);
  }
};

}  // namespace

BASILAR_MODEL(zilany2014_synapse, SynapseModel)

}  // namespace basilar
