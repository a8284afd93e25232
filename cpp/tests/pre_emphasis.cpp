#include "pipeline/model.h"

namespace basilar {

// y[n] = x[n] - coefficient x[n - 1]
struct PreEmphasis {
  double coefficient = 0.97;
};

namespace {

struct EmphasisStage final : Stage {
  explicit EmphasisStage(float its_coefficient) : coefficient(its_coefficient) {}

  int process(const Block& sound, int samples, const StageOutputs& outputs) override {
    for (int n = 0; n < samples; ++n) {
      *outputs.signals[0].from(n).data = sound.data[n] - coefficient * last;
      last = sound.data[n];
    }
    return samples;
  }

  float coefficient, last = 0;
};

struct EmphasisDesign final : Design {
  EmphasisDesign(const PreEmphasis& p, const Upstream& sound) : coefficient(p.coefficient) {
    info_ = sound.continued;
    info_.linear = true;
  }

  std::unique_ptr<Stage> open(const StageSetup&) const override {
    return std::make_unique<EmphasisStage>(coefficient);
  }

  float coefficient;
};

struct EmphasisModel final : ModelWith<EmphasisModel, PreEmphasis> {
  static constexpr std::string_view kName = "pre_emphasis";
  static constexpr Kind kTakes[] = {Kind::sound};

  static void declare(Parameters& p, Fields& field) {
    field("coefficient", p.coefficient, "How much of the last sample to take away.", "", kFraction);
  }

  std::vector<Port> ports() const override { return {{"sound", "Pa", Kind::sound}}; }

  std::unique_ptr<Design> design(const Upstream& sound) const override {
    return std::make_unique<EmphasisDesign>(parameters_, sound);
  }
};

}  // namespace

BASILAR_MODEL(pre_emphasis, EmphasisModel)

}  // namespace basilar
