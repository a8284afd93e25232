#include "basilar/normalize.h"
#include "pipeline/model.h"

namespace basilar {
namespace {

struct EmphasisStage final : Stage {
  explicit EmphasisStage(float its_coefficient) : coefficient(its_coefficient) {}

  int process(const Block& sound, int samples, const StageOutputs& outputs) override {
    const Block emphasized = outputs.signals[0];
    for (int n = 0; n < samples; ++n) {
      *emphasized.from(n).data = sound.data[n] - coefficient * (n ? sound.data[n - 1] : last);
    }
    last = sound.data[samples - 1];
    return samples;
  }

  std::unique_ptr<Stage> clone() const override { return std::make_unique<EmphasisStage>(*this); }

  float coefficient, last = 0;
};

struct EmphasisBackward final : BackwardPass {
  explicit EmphasisBackward(float its_coefficient) : coefficient(its_coefficient) {}

  bool is_linear() const override { return true; }

  void backward(const Chunk& chunk) override {
    for (int n = chunk.samples - 1; n >= 0; --n) {
      const float grad = *chunk.grad_outputs.signals[0].from(n).data;
      chunk.grad_input.data[n] += grad - coefficient * grad_next;
      grad_next = grad;
    }
  }

  float coefficient, grad_next = 0;
};

struct EmphasisDesign final : Design {
  EmphasisDesign(const PreEmphasis& p, const Upstream& sound)
      : coefficient(static_cast<float>(p.coefficient)) {
    info_ = sound.continued;
    info_.linear = info_.differentiable = true;
  }

  std::unique_ptr<Stage> open(const StageSetup&) const override {
    return std::make_unique<EmphasisStage>(coefficient);
  }
  std::unique_ptr<BackwardPass> open_backward(const StageSetup&) const override {
    return std::make_unique<EmphasisBackward>(coefficient);
  }

  float coefficient;
};

struct EmphasisModel final : ModelWith<EmphasisModel, PreEmphasis> {
  static constexpr std::string_view kName = "pre_emphasis";
  static constexpr Kind kTakes[] = {Kind::sound};

  static void declare(Parameters& p, Fields& field) {
    field("coefficient", p.coefficient, "How much of the sample before is taken from each.", "",
          kFraction);
  }

  std::vector<Port> ports() const override { return {{"sound", "Pa", Kind::sound}}; }

  std::unique_ptr<Design> design(const Upstream& sound) const override {
    return std::make_unique<EmphasisDesign>(parameters_, sound);
  }
};

}  // namespace

BASILAR_MODEL(pre_emphasis, EmphasisModel)

}  // namespace basilar
