#include "pipeline/model.h"

namespace basilar {

// y[n] = x[n] - coefficient x[n - 1]
struct FirstDifference {
  double coefficient = 0.97;
};

namespace {

struct DifferenceStage final : Stage {
  explicit DifferenceStage(float its_coefficient) : coefficient(its_coefficient) {}

  int process(const Block& sound, int samples, const StageOutputs& outputs) override {
    for (int n = 0; n < samples; ++n) {
      *outputs.signals[0].from(n).data = sound.data[n] - coefficient * last;
      last = sound.data[n];
    }
    return samples;
  }

  float coefficient, last = 0;
};

struct DifferenceDesign final : Design {
  DifferenceDesign(const FirstDifference& p, const Upstream& sound) : coefficient(p.coefficient) {
    info_ = sound.continued;
    info_.linear = true;
  }

  std::unique_ptr<Stage> open(const StageSetup&) const override {
    return std::make_unique<DifferenceStage>(coefficient);
  }

  float coefficient;
};

struct DifferenceModel final : ModelWith<DifferenceModel, FirstDifference> {
  static constexpr std::string_view kName = "first_difference";
  static constexpr Kind kTakes[] = {Kind::sound};

  static void declare(Parameters& p, Fields& field) {
    field("coefficient", p.coefficient, "How much of the last sample to take away.", "", kFraction);
  }

  std::vector<Port> ports() const override { return {{"sound", "Pa", Kind::sound}}; }

  std::unique_ptr<Design> design(const Upstream& sound) const override {
    return std::make_unique<DifferenceDesign>(parameters_, sound);
  }
};

}  // namespace

BASILAR_MODEL(first_difference, DifferenceModel)

}  // namespace basilar
