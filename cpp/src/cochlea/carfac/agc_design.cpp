// The gain control: Lyon (2017), chapter 19.
#include <algorithm>

#include "cochlea/carfac/design.h"
#include "runtime/error.h"

namespace basilar::carfac {
namespace {

constexpr int kMaxPasses = 16;
// A stage's share of the loop gain over its time constant, 1/s: 33 by default. A much faster loop
// rings on loud sound, and amplifies rounding.
constexpr double kMaxFloatSpeed = 75;

// The weight of each neighbour on either side.
struct Smoother {
  int reach, passes;
  double base, center, apex;
};

// `shift` and `spread` are the mean and variance, in channels, that one update must add.
Smoother design_smoother(double shift, double spread) {
  if (const double moment = spread + shift * shift; moment <= 0.75) {
    return {1, 1, (moment - shift) / 2, 1 - moment, (moment + shift) / 2};
  }
  for (int passes = 1; passes <= kMaxPasses; ++passes) {
    const double step = shift / passes, moment = spread / passes + step * step;
    if (1 - 0.4 * moment < 0.15) continue;
    return {2, passes, moment / 10 - step / 6, 1 - 0.4 * moment, moment / 10 + step / 6};
  }
  fail("the gain control would need over ", kMaxPasses,
       " passes to spread that far in one update: ",
       "raise the sample rate or agc_tau, or lower agc_decimation or the spreads");
}

AgcChannel<double> taps_of(const Smoother& smoother, int channel, int channels, bool legacy) {
  AgcChannel<double> result = {};
  const auto add = [&](int source, double weight) {
    result.taps[kMaxTaps / 2 + std::clamp(source, 0, channels - 1) - channel] += weight;
  };
  add(channel, smoother.center);
  add(channel + 1, smoother.base);
  add(channel - 1, smoother.apex);
  if (smoother.reach == 1) return result;
  // At the ends, the authors' programs do not simply repeat the last channel.
  const int top = channels - 1, folded = legacy ? top : top - 1;
  add(channel == folded ? top - 1 : channel + 2, smoother.base);
  add(channel == 0 && !legacy ? 1 : channel - 2, smoother.apex);
  return result;
}

}  // namespace

void design_agc(const Carfac& p, double fs, Coefficients& design) {
  Constants& constants = design.constants;
  constants.agc_stages = static_cast<int>(p.agc_tau.size());
  constants.agc_at_once = !p.legacy_cpp;
  double total_gain = 0, period = 1;
  for (int s = 0; s < constants.agc_stages; ++s) total_gain += std::pow(p.agc_stage_gain, s);

  for (int s = 0; s < constants.agc_stages; ++s) {
    const int decimation = p.agc_decimation.empty() ? (s == 0 ? 8 : 2) : p.agc_decimation[s];
    const double usual_spread = std::pow(2, s / 2.0);
    const double apex = p.agc_spread_apex.empty() ? usual_spread : p.agc_spread_apex[s];
    const double base = p.agc_spread_base.empty() ? 1.65 * usual_spread : p.agc_spread_base[s];
    period *= decimation;
    const double updates = p.agc_tau[s] * fs / period;  // in a time constant
    const Smoother smoother =
        design_smoother((base - apex) / updates, (apex * apex + base * base) / updates);
    const double mix = s == 0 || p.ears == 1 ? 0 : p.agc_mix / updates;
    require(mix <= 1, "with this agc_tau and sample rate, agc_mix must be at most ", updates,
            ", not ", p.agc_mix);
    const double epsilon = -std::expm1(-1 / updates);
    constants.agc[s] = {.decimation = decimation,
                        .reach = smoother.reach,
                        .passes = smoother.passes,
                        .keep = 1 - epsilon,
                        .of_sum = epsilon / (total_gain * period),
                        .of_slower = s + 1 < constants.agc_stages ? epsilon * p.agc_stage_gain : 0,
                        .mix = mix};
    constants.agc_at_once &= s == 0 || decimation == 1;
    const double speed = std::pow(p.agc_stage_gain, s) / (total_gain * p.agc_tau[s]);
    design.in_double |= too_slow_for_float(epsilon) || speed > kMaxFloatSpeed;
    for (int channel = 0; channel < constants.channels; ++channel) {
      design.agc.push_back(taps_of(smoother, channel, constants.channels, p.legacy_cpp));
    }
  }
}

}  // namespace basilar::carfac
