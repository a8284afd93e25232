#include "basilar/gammatone.h"
#include "cochlea/channels.h"
#include "cochlea/gammatone/design.h"
#include "ops/constants.h"
#include "pipeline/model.h"

namespace basilar {
namespace {

constexpr double kDefaultLowHz = 50;

// Slaney's ERBSpace: the low end is a channel, the high end is not.
std::vector<double> slaney_grid(double low, double high, int count) {
  constexpr double kCorner = kErbCornerHz;
  std::vector<double> cf(count, low);
  for (int k = 1; k < count; ++k) {
    cf[k] =
        (low + kCorner) * std::pow((high + kCorner) / (low + kCorner), 1.0 * k / count) - kCorner;
  }
  return cf;
}

class SlaneyModel final : public ModelWith<SlaneyModel, GammatoneSlaney> {
 public:
  static constexpr std::string_view kName = "gammatone_slaney";
  static constexpr Kind kTakes[] = {Kind::sound};

  std::vector<Port> ports() const override { return {{"bm", "Pa", Kind::motion}, {"env", "Pa"}}; }

  static void declare(Parameters& p, Fields& field) {
    channel_fields(p.channels, field);
    declare_ears(p.ears, field);
  }

  void validate() const { check_channels(parameters_.channels, kDefaultLowHz); }

  std::unique_ptr<Design> design(const Upstream& sound) const override {
    return design_gammatone(
        GammatoneForm::slaney,
        choose_cf(parameters_.channels, kDefaultLowHz, sound.bandwidth, sound.fs, slaney_grid),
        sound.continued);
  }

  Model calibration_twin() const override { return make({.channels = {.cf = {1000}}}); }
};

class CookeModel final : public ModelWith<CookeModel, GammatoneCooke> {
 public:
  static constexpr std::string_view kName = "gammatone_cooke";
  static constexpr Kind kTakes[] = {Kind::sound};

  std::vector<Port> ports() const override { return {{"bm", "Pa", Kind::motion}, {"env", "Pa"}}; }

  static void declare(Parameters& p, Fields& field) {
    channel_fields(p.channels, field);
    field("rectify", p.rectify, "Half-wave rectify `bm`.");
    declare_ears(p.ears, field);
  }

  void validate() const { check_channels(parameters_.channels, kDefaultLowHz); }

  std::unique_ptr<Design> design(const Upstream& sound) const override {
    const double default_high = std::min(10000.0, 0.9 * sound.bandwidth);
    return design_gammatone(
        parameters_.rectify ? GammatoneForm::cooke_rectified : GammatoneForm::cooke,
        choose_cf(parameters_.channels, kDefaultLowHz, default_high, sound.fs), sound.continued);
  }

  Model calibration_twin() const override {
    return make({.channels = {.cf = {1000}}, .rectify = parameters_.rectify});
  }
};

}  // namespace

BASILAR_MODEL(gammatone_slaney, SlaneyModel)
BASILAR_MODEL(gammatone_cooke, CookeModel)

}  // namespace basilar
