#include <algorithm>
#include <optional>

#include "basilar/meddis1986.h"
#include "core/aligned.h"
#include "synapse/adapter/adapter.h"
#include "synapse/calibration.h"
#include "synapse/meddis1986/kernel.h"

namespace basilar {
namespace {

constexpr double kLeastFs = 10000;  // the authors' limit

struct Constants {
  double A, B, g, y, l, r, x, M, h;

  // Below this a step would take more from a store than it holds.
  double least_fs() const { return std::max({kLeastFs, l + r, g, x, y}); }
};

struct Preset {
  double A, B, g;
  double threshold_rms;  // of the high-spontaneous-rate fibre, in this preset's unit of input
};

constexpr Preset kPresets[] = {
    {5, 300, 2000, 11.9}, {10, 3000, 1000, 11.9}, {100, 6000, 2000, 20 * 11.9}, {0, 0, 0, 11.9}};

Constants constants_of(const Meddis1986& p) {
  const Preset& preset = kPresets[static_cast<int>(p.preset)];
  return {p.A.value_or(preset.A), p.B.value_or(preset.B), p.g.value_or(preset.g),
          p.y.value_or(5.05),     p.l.value_or(2500),     p.r.value_or(6580),
          p.x.value_or(66.31),    p.M.value_or(1),        p.h.value_or(50000)};
}

template <class Parameters, class Visit>
void each_constant(Parameters& p, Visit&& visit) {
  visit("A", p.A), visit("B", p.B), visit("g", p.g), visit("y", p.y), visit("l", p.l);
  visit("r", p.r), visit("x", p.x), visit("M", p.M), visit("h", p.h);
}

struct Stores {
  float pool, cleft, reprocessing;
};

class MeddisStage final : public Stage {
 public:
  MeddisStage(const MeddisCoefficients& coefficients, const Stores& rest, int lanes,
              std::optional<Adapter> adapter)
      : adapter_(std::move(adapter)),
        coefficients_(coefficients),
        lanes_(lanes),
        pool_(padded(lanes), rest.pool),
        cleft_(padded(lanes), rest.cleft),
        reprocessing_(padded(lanes), rest.reprocessing) {}

  int process(const Block& input, int samples, const StageOutputs& outputs) override {
    run_({coefficients_, pool_.data(), cleft_.data(), reprocessing_.data(), lanes_, samples, input,
          outputs.signals[0], adapter_ ? adapter_->lanes() : nullptr});
    return samples;
  }

 private:
  std::optional<Adapter> adapter_;
  MeddisCoefficients coefficients_;
  int lanes_;
  AlignedVector<float> pool_, cleft_, reprocessing_;
  void (*run_)(const MeddisJob&) = BASILAR_SELECT(run_meddis);
};

class MeddisDesign final : public Design {
 public:
  MeddisDesign(const Constants& k, double gain, bool filtered, const Upstream& upstream)
      : filtered_(filtered) {
    info_ = upstream.continued(driving_port(upstream));
    info_.ports = {{"rate", "spikes/s", Kind::rate, upstream.info.ports[info_.input].leading}};
    info_.cost = 0.15 * info_.ears;

    const auto step = [&](double rate) { return static_cast<float>(rate / upstream.fs); };
    coefficients_ = {static_cast<float>(gain),
                     static_cast<float>(k.A),
                     static_cast<float>(k.B),
                     step(k.g),
                     step(k.y),
                     step(k.r),
                     step(k.x),
                     step(k.l + k.r),
                     static_cast<float>(k.h * k.M)};
    const double permeability = k.g * k.A / (k.A + k.B);
    const double cleft = k.y * permeability / (k.l * permeability + k.y * (k.l + k.r));
    rest_ = {static_cast<float>(cleft * (k.l + k.r) / permeability), static_cast<float>(cleft),
             static_cast<float>(cleft * k.r / k.x)};
  }

  std::unique_ptr<Stage> open(const StageSetup& setup) const override {
    const int channels = static_cast<int>(setup.channels.size());
    const int lanes = (info_.ports[0].planes() - 1) * padded(channels) + channels;
    return std::make_unique<MeddisStage>(
        coefficients_, rest_, lanes,
        filtered_ ? std::optional(Adapter(info_, setup)) : std::nullopt);
  }

 private:
  bool filtered_;
  MeddisCoefficients coefficients_;
  Stores rest_;
};

class MeddisModel final : public ModelWith<MeddisModel, Meddis1986> {
 public:
  static constexpr std::string_view kName = "meddis1986";
  static constexpr Role kRole = Role::synapse;

  static void fields(Parameters& p, Fields& field) {
    field("preset", p.preset, {"hsr1990", "msr1990", "dsam86", "custom"});
    each_constant(p, field);
    calibration_fields(p.calibration, field);
  }

  void validate() const {
    each_constant(parameters_, [&](std::string_view name, std::optional<double> value) {
      require(value || parameters_.preset != Meddis1986::Preset::custom,
              "the preset 'custom' needs all nine constants, and ", name, " is not given");
      if (value) require_within(name, *value, 1e-9, 1e9);
    });
    check_calibration(parameters_.calibration);
  }

  double working_rate(double fs) const override {
    fs = nerve_rate(parameters_.calibration, fs);
    return fs * std::ceil(constants_of(parameters_).least_fs() / fs);
  }

  std::unique_ptr<Design> design(const Upstream& upstream) const override {
    const Constants constants = constants_of(parameters_);
    require(upstream.fs >= constants.least_fs(), "the sample rate must be at least ",
            constants.least_fs(), " Hz (10 kHz, and each of l + r, g, x and y), not ", upstream.fs);
    const double threshold = kPresets[static_cast<int>(parameters_.preset)].threshold_rms;
    return std::make_unique<MeddisDesign>(
        constants, calibrated_gain(parameters_.calibration, upstream, threshold),
        is_filtered(parameters_.calibration, upstream), upstream);
  }
};

}  // namespace

Model make_model(const Meddis1986& parameters) { return MeddisModel::make(parameters); }
Model make_meddis1986(const Settings& settings) { return MeddisModel::make({}, settings); }

}  // namespace basilar
