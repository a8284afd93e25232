// What the models that work on frames have in common.
#pragma once

#include "basilar/normalize.h"
#include "pipeline/model.h"
#include "runtime/dispatch.h"

namespace basilar {

// `Self` has kName, kOutput and declare(). The plan puts frames between it and any other signal.
template <class Self, class ParameterStruct, class OwnDesign>
struct FrameModel : ModelWith<Self, ParameterStruct> {
  static constexpr Kind kTakes[] = {Kind::frames, Kind::motion, Kind::potential, Kind::rate,
                                    Kind::other};

  std::vector<Port> ports() const override { return {{Self::kOutput, "", Kind::frames}}; }
  bool binaural() const override { return true; }

  std::unique_ptr<Design> design(const Upstream& frames) const override {
    return std::make_unique<OwnDesign>(this->parameters_, frames);
  }
};

class FrameDesign : public Design {
 protected:
  explicit FrameDesign(const Upstream& frames) : planes_(frames.source().planes()) {
    info_ = frames.continued;
    info_.differentiable = true;
    info_.cost = 0.01 * planes_;
  }

  // Of one input frame. All lanes are treated alike.
  int lanes(const StageSetup& setup) const { return planes_ * padded(std::ssize(setup.channels)); }

  const int planes_;
};

}  // namespace basilar
