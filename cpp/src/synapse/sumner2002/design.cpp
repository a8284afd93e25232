#include "synapse/sumner2002/design.h"

#include <numbers>

#include "synapse/calibration.h"
#include "synapse/sumner2002/constants.h"

namespace basilar::sumner {
namespace {

// Table II, in the order of Sumner2002::Fiber.
constexpr FiberType kFiberTypes[] = {{8, 4.48, 10},  {4.5, 3.2, 10}, {2.75, 4, 8},
                                     {7, 2, 10},     {4.5, 0, 8},    {4, 2, 13},
                                     {4.25, 2.5, 9}, {2.75, 4, 8},   {2.75, 4.2, 6}};

using enum FiberClass;
constexpr FiberClass kClasses[] = {high, medium, low, high, high, medium, medium, low, low};

// The RMS of a 1 kHz sine at the threshold of the HSR fibre.
constexpr double kThresholdVelocity = 9.73e-7, kThresholdPotential = 7.27e-4;

// What the hair cell can span; and limits that only keep the arithmetic finite.
constexpr float kLowestPotential = -0.060f, kHighestPotential = -0.012f, kMaxVolts = 1000;

FiberType fiber_type(const Sumner2002& p) {
  const FiberType& named = kFiberTypes[static_cast<int>(p.fiber)];
  return {p.g_ca ? *p.g_ca * 1e9 : named.g_ca, p.c_thr ? *p.c_thr * 1e11 : named.c_thr,
          p.M.value_or(named.full_pool)};
}

// The cilia integrate velocity, so their displacement falls with frequency by this factor.
double cilia_loss(double hz) { return std::hypot(1, 2 * std::numbers::pi * hz * kCiliaTau); }

}  // namespace

SumnerDesign::SumnerDesign(const Sumner2002& p, const Upstream& upstream)
    : type(fiber_type(p)), fibers(p.fibers), trials(upstream.trials) {
  const double fs = upstream.fs;
  info_ = upstream.continued;
  const Port& source = upstream.source();
  info_.cost = 0.6 * source.planes();
  for (Port& port : info_.ports) {
    port.fiber_runs = {
        {kClasses[static_cast<int>(p.fiber)], port.kind == Kind::spikes ? fibers : 1}};
  }

  const bool gives_potential = source.kind == Kind::potential;
  const bool adapted = upstream.model && p.calibration.calibrate;
  const bool stated = p.input != Sumner2002::Input::automatic;
  takes_velocity = stated ? p.input == Sumner2002::Input::velocity : !gives_potential;
  if (adapted) {
    require(takes_velocity != gives_potential, upstream.model->name(), " gives a ",
            gives_potential ? "potential" : "motion",
            ": leave input unset, or pass its numbers on as they are with calibrate=false");
  }
  require(takes_velocity || p.cilia_gain_db == Sumner2002().cilia_gain_db,
          "cilia_gain_db has no effect on an input that is already a potential");
  const double gain = calibrated_gain(p.calibration, upstream,
                                      takes_velocity ? kThresholdVelocity : kThresholdPotential);
  // A cochlea's output does not expect the cilia's loss. The filter undoes it at every frequency,
  // which leaves a displacement with no memory; a gain can do so only at CF. Neither changes 1 kHz.
  filtered = is_filtered(p.calibration, upstream);
  const double cilia_gain = std::pow(10, p.cilia_gain_db / 20) * 1e9;
  const double cilia_step = filtered ? cilia_gain * kCiliaTau / cilia_loss(1000) : cilia_gain / fs;
  input_gain.assign(info_.channels, takes_velocity ? gain * cilia_step : gain);
  for (int channel = 0; adapted && takes_velocity && !filtered && channel < info_.channels;
       ++channel) {
    input_gain[channel] *= cilia_loss(info_.cf[channel]) / cilia_loss(1000);
  }

  const bool absolute = !takes_velocity && !adapted && (stated || !upstream.model);
  const auto rest = static_cast<float>(kRest);
  const auto period = static_cast<float>(1 / fs);
  coefficients = {.period = period,
                  .cilia_relax = filtered ? 1 : static_cast<float>(period / kCiliaTau),
                  .offset = absolute ? -rest : 0,
                  .lowest = absolute ? -kMaxVolts : kLowestPotential - rest,
                  .highest = absolute ? kMaxVolts : kHighestPotential - rest,
                  .g_ca = static_cast<float>(type.g_ca),
                  .threshold_cubed = static_cast<float>(std::pow(type.c_thr, 3)),
                  .full_pool = static_cast<float>(type.full_pool)};

  if (p.release == Sumner2002::Release::probabilistic) return;
  const double trains = declare_random_trains(info_, fibers, trials);
  info_.ports[kReleasesPort].fibers = info_.ports[kSpikesPort].fibers = fibers;
  constexpr double kNanosecondsForFiberSecond = 5000;
  info_.cost += trains * kNanosecondsForFiberSecond / fs;
  info_.block = kSpanSamples;
  quantal = {.full_pool = coefficients.full_pool,
             .replenish = static_cast<float>(-std::log1p(-kReplenish / fs)),
             .reprocess = static_cast<float>(-std::log1p(-kReprocess / fs)),
             .cleft_keeps = static_cast<float>(1 - kClearance / fs),
             .log2_cleft_keeps = static_cast<float>(std::log2(1 - kClearance / fs)),
             .dead = static_cast<float>(std::round(p.dead_time * fs)),
             .recovery = static_cast<float>(p.recovery_tau * fs)};
}

std::int64_t SumnerDesign::most_spikes(int port, std::int64_t samples) const {
  // A pool refills at 36 M quanta a second, which is far below one a sample.
  if (port == kReleasesPort) return samples + 8 * type.full_pool;
  return samples / std::max<std::int64_t>(std::lround(quantal.dead), 1) + 1;
}

SteadyState SumnerDesign::steady_state(double potential) const {
  const double volts = kRest + potential;
  const double gate = 1 / (1 + std::exp(-kGateSlope * volts) / kGateRatio);
  const double calcium = 100 * type.g_ca * std::pow(gate, 3) * (kCalciumReversal - volts);
  const double k = kReleaseScale * std::max(std::pow(calcium, 3) - std::pow(type.c_thr, 3), 0.0);
  const double pool = type.full_pool / (1 + k * kLoss / (kReplenish * kClearance));
  const double cleft = k * pool / kClearance;
  return {gate, calcium, pool, cleft, cleft * kReuptake / kReprocess};
}

}  // namespace basilar::sumner
