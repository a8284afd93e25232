#include "pipeline/model.h"

#include <algorithm>

#include "cochlea/baumgarte/stage.h"

namespace basilar {
namespace {

constexpr double kAuthorsRate = 100000;
constexpr int kMaxSections = 280;  // 59 kHz; higher ones amplify rounding errors too much
constexpr double kMaxRate = 1e6;   // rounding errors grow with the rate

// The circuit diverges unless the middle ear and every section resonate below the Nyquist
// frequency. It is stable, with any switches, at all rates from this one up.
double min_rate(int sections) {
  return std::max(8000.0, std::ceil(2.002 * baumgarte::resonances(sections).back()));
}

class BaumgarteDesign final : public Design {
 public:
  BaumgarteDesign(const Baumgarte& parameters, const Upstream& sound)
      : circuit_(baumgarte::design_circuit(parameters, sound.fs)) {
    info_ = sound.continued;
    info_.set_cf(baumgarte::resonances(parameters.num_sections));
    info_.coupled = true;
    info_.linear = !parameters.feedback || !parameters.nonlinear;
    info_.cost = 0.5;
    info_.block = 64;
  }

  std::unique_ptr<Stage> open(const StageSetup&) const override {
    return baumgarte::open_stage(circuit_);
  }

 private:
  baumgarte::Circuit circuit_;
};

class BaumgarteModel final : public ModelWith<BaumgarteModel, Baumgarte> {
 public:
  static constexpr std::string_view kName = "baumgarte";
  static constexpr Kind kTakes[] = {Kind::sound};

  std::vector<Port> ports() const override {
    return {{"bm", "V"}, {.name = "ihc", .unit = "V", .kind = Kind::motion, .main = true}};
  }

  static void declare(Parameters& p, Fields& field) {
    field("num_sections", p.num_sections, "Counted from the apex; 251 span 5 Hz to 21 kHz.", "",
          {2, kMaxSections});
    field("feedback", p.feedback, "False gives a passive cochlea, 64 dB less sensitive at 1 kHz.");
    field("nonlinear", p.nonlinear, "False gives amplifiers that never saturate.");
    field("coupling", p.coupling,
          "False removes the drive to neighbours, and the second resonator.");
    field.choice("input_at", p.input_at, "The oval window skips the outer and middle ear.",
                 {"outer_ear", "oval_window"});
    declare_ears(p.ears, field);
  }

  double working_rate(double) const override {
    return kAuthorsRate * std::ceil(min_rate(parameters_.num_sections) / kAuthorsRate);
  }

  std::unique_ptr<Design> design(const Upstream& sound) const override {
    const int sections = parameters_.num_sections;
    require_within(concat("with ", sections, " sections, the sample rate (Hz)"), sound.fs,
                   min_rate(sections), kMaxRate);
    return std::make_unique<BaumgarteDesign>(parameters_, sound);
  }

  Model calibration_twin() const override {
    constexpr int kSectionsFor1kHz = 130;  // its place, and the amplifiers that act on it
    Parameters healthy = parameters_;
    healthy.feedback = true;
    healthy.ears = 1;
    healthy.num_sections = std::max(healthy.num_sections, kSectionsFor1kHz);
    return make(healthy);
  }
};

}  // namespace

BASILAR_MODEL(baumgarte, BaumgarteModel)

}  // namespace basilar
