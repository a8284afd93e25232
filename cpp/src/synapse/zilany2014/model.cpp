#include "basilar/zilany2014_synapse.h"
#include "synapse/calibration.h"
#include "synapse/fiber_choice.h"
#include "synapse/zilany2014/design.h"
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

}  // namespace

ZilanySynapseDesign::ZilanySynapseDesign(const Zilany2014Synapse& p, const Upstream& upstream)
    : PowerLawDesign(settings_for(p), upstream),
      types(types_in(p.choice)),
      generator(SpikeLaw::jackson, 1, {}, upstream.trials, info_, info_.ports[kRatePort]),
      choice_(p.choice) {
  info_.differentiable = !p.noise, info_.differentiable_with = "noise=False";
}

int ZilanySynapseDesign::drive_of(int fiber) const {
  return static_cast<int>(std::ranges::find(types, type_of(choice_, fiber)) - types.begin());
}

FiberInput ZilanySynapseDesign::input_of(int, int, int fiber) const {
  return {1, 0, kTypeNoise[type_of(choice_, fiber)]};
}

namespace {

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
    return std::make_unique<ZilanySynapseDesign>(parameters_, upstream);
  }
};

}  // namespace

BASILAR_MODEL(zilany2014_synapse, SynapseModel)

}  // namespace basilar
