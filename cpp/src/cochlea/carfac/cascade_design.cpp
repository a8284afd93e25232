// The resonators: Lyon (2017), chapters 16 and 17.
#include <algorithm>

#include "cochlea/carfac/design.h"
#include "runtime/error.h"

namespace basilar::carfac {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr int kMaxPoles = 2048;
// Rounding errors pass down the cascade like sound, so its peak gain says which precision it needs.
// The default design has 61 dB.
constexpr double kMaxFloatGainDb = 70;
constexpr double kMaxLinearGainDb = 200, kMaxGainDb = 280;
constexpr double kMaxFloatVelocityScale = 0.2;

double erb(const Carfac& p, double hz) { return (p.erb_break_hz + hz) / p.erb_q; }

std::vector<double> pole_frequencies(const Carfac& p, double fs) {
  std::vector<double> poles;
  const double top = p.high_hz.value_or(p.first_pole_angle * fs / (2 * kPi));
  const double bottom = p.low_hz.value_or(p.min_pole_hz);
  require(top < fs / 2, "high_hz, ", top, ", is not below the Nyquist frequency, ", fs / 2, " Hz");
  for (double hz = top; hz > bottom; hz -= p.erb_step * erb(p, hz)) {
    require(poles.size() < kMaxPoles, "an erb_step of ", p.erb_step, " gives more than ", kMaxPoles,
            " channels; the usual range is 0.1 to 1");
    poles.push_back(hz);
  }
  require(poles.size() >= 2, "fewer than two channels lie between ",
          p.low_hz ? "low_hz, " : "min_pole_hz, ", bottom, ", and the first pole, which is at ",
          top, " Hz at this sample rate");
  std::ranges::reverse(poles);
  return poles;
}

Resonator design_resonator(const Carfac& p, double hz, double fs) {
  const double theta = 2 * kPi * hz / fs, c = std::sin(theta), width = erb(p, hz) / hz;
  const double psi = theta * (1 - p.damping_compression * std::pow(theta / kPi, 2));
  Resonator stage = {std::cos(theta), c, (p.zero_ratio * p.zero_ratio - 1) * c, 0, 0};
  if (p.min_damping > 0) {
    stage.r0 = 1 - p.max_damping * psi;
    stage.range = psi * (p.max_damping - 0.75 * p.min_damping - 0.25 * width);
  } else {
    const double least = std::min(width / (2 * std::sqrt(p.erb_step)), 0.75 * p.max_damping);
    stage.r0 = std::exp(-p.max_damping * psi);
    stage.range = std::exp(-psi * least) - stage.r0;
  }
  require(stage.r0 > 0, "max_damping must be below ", 1 / psi, ", not ", p.max_damping);
  if (!(stage.range >= 0)) {
    const double room = 4 * p.erb_q * (p.max_damping - 0.75 * p.min_damping) - 1;
    fail("the channel at ", hz, " Hz would gain by being damped: ",
         room > 0 ? concat(p.low_hz ? "low_hz" : "min_pole_hz", " must be at least ",
                           p.erb_break_hz / room, ", or ")
                  : "",
         "max_damping must be further above min_damping");
  }
  return stage;
}

// The most that the undamped cascade amplifies any of its pole frequencies, up to any channel.
double peak_gain_db(const std::vector<Resonator>& stages) {
  double peak = 0;
  for (const Resonator& probe : stages) {
    double power = 1, most = 1;
    for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
      power *= stage->power(stage->r0 + stage->range, stage->gain(1), probe);
      most = std::max(most, power);
    }
    peak = std::max(peak, 10 * std::log10(most));
  }
  return peak;
}

double health_of(const Carfac& p, int ear, int channel, int channels) {
  const int count = static_cast<int>(p.ohc_health.size());
  if (count == 1) return p.ohc_health[0];
  if (count == channels) return p.ohc_health[channel];
  if (count == p.ears) return p.ohc_health[ear];
  require(count == p.ears * channels, "ohc_health has ", count, " values, but there are ", channels,
          " channels at this sample rate: give one value, or one for each channel",
          p.ears == 2 ? ", each ear, or both" : "");
  return p.ohc_health[ear * channels + channel];
}

void add_channel(const Carfac& p, const Resonator& stage, double health, Coefficients& design) {
  const auto [a, c, h, r0, range] = stage;
  Channel<double>& channel = design.channels.emplace_back();
  channel.control.compression = 1 + (p.linear ? 0 : p.velocity_offset * p.velocity_offset);
  channel.control.gain = stage.gain(1);
  channel.undamping = a * range;
  channel.min_radius = a * r0;
  channel.p_to_q = c * h / a;
  channel.q_to_p = c / (h * a);
  channel.velocity_scale = p.linear ? 0 : p.velocity_scale / h;
  Extras<double>& extras = design.extras.emplace_back();
  extras.exact_gain[0] = 1 - r0;
  extras.exact_gain[2] = 2 - 2 * a;
  extras.exact_gain[3] = h * c;
  extras.q_to_ohc = 1 / h;
  extras.undamping_to_b = 1 / a;
  design.health.emplace_back();
  set_health(std::ssize(design.health) - 1, health, design);
}

}  // namespace

void set_health(int index, double health, Coefficients& design) {
  const Resonator& stage = design.stages[index % design.stages.size()];
  const auto [constant, slope, curvature] = stage.gain_curve();
  Channel<double>& channel = design.channels[index];
  channel.undamping_range = stage.a * stage.range * health;
  channel.gain_curve[0] = constant;
  channel.gain_curve[1] = slope * health;
  channel.gain_curve[2] = curvature * health * health;
  design.extras[index].exact_gain[1] = stage.range * health;
  design.health[index] = health;
}

void design_cascade(const Carfac& p, double fs, Coefficients& design) {
  require(p.highpass_hz <= fs / 20, "highpass_hz must be at most a twentieth of the sample rate, ",
          fs / 20, " Hz, not ", p.highpass_hz);
  design.cf = pole_frequencies(p, fs);
  std::vector<Resonator>& stages = design.stages;
  for (double hz : design.cf) {
    const Resonator& stage = stages.emplace_back(design_resonator(p, hz, fs));
    design.in_double |= too_slow_for_float(1 - stage.r0 - stage.range);
  }
  const bool compresses = !p.linear && p.velocity_scale > 0;
  const double gain_db = peak_gain_db(stages), most = compresses ? kMaxGainDb : kMaxLinearGainDb;
  require(gain_db <= most, "this cascade amplifies by ", std::round(gain_db), " dB, over ", most,
          " dB, so that rounding errors would drown the sound: erb_step must be about ",
          std::ceil(1e3 * p.erb_step * gain_db / most) / 1e3, " or more, or min_damping higher");
  // Without compression a loud sound's errors get the full gain; with too much, it turns chaotic.
  design.in_double |=
      gain_db > kMaxFloatGainDb || !compresses || p.velocity_scale > kMaxFloatVelocityScale;

  Constants& constants = design.constants;
  constants.channels = static_cast<int>(stages.size());
  constants.ears = p.ears;
  constants.input_scale = 1 / kPascalsPerUnit;
  constants.velocity_offset = p.linear ? 0 : p.velocity_offset;
  constants.highpass = 2 * kPi * p.highpass_hz / fs;
  constants.stage_delay = p.stage_delay;
  constants.legacy = p.legacy_cpp;
  if (!p.audiogram.hz.empty()) design.hearing_loss = fit_audiogram(p, stages, design.cf);
  for (int ear = 0; ear < p.ears; ++ear) {
    for (int k = 0; k < constants.channels; ++k) {
      const double health = design.hearing_loss.empty()
                                ? health_of(p, ear, k, constants.channels)
                                : design.hearing_loss[ear * constants.channels + k].ohc;
      add_channel(p, stages[k], health, design);
    }
    design.extras.back().takes_sound = 1;
  }
}

}  // namespace basilar::carfac
