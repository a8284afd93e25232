// The inner hair cells: Lyon (2017), chapter 18, and Lyon et al. (2024).
#include <algorithm>

#include "cochlea/carfac/design.h"
#include "runtime/error.h"

namespace basilar::carfac {
namespace {

constexpr double kHealthyFibers[kFiberClasses] = {500, 350, 250};
constexpr double kNapPerSpikeRate = 1.2 / 220500;
constexpr double kMaxFloatLoss = 0.05;  // of the resting activity pattern

double conductance(double bm) {
  const double z = bm + 0.175;
  return z * z * z / (z * z * z + z * z + 0.1);
}

// The share of the way to its input that a one-pole smoother goes in a sample.
double approach(double tau, double fs) { return -std::expm1(-1 / (tau * fs)); }

// Recovers through a resistance, and drains through a conductance that is typically up to `most`.
struct Capacitor {
  Capacitor(double most, double resting, double tau_deplete, double tau_recover, double fs)
      : resistance(tau_recover / (tau_deplete * most)),
        resting_current(1 / (resistance + 1 / resting)),
        resting_voltage(1 - resistance * resting_current),
        alpha(1 / (most * tau_deplete * fs)),
        beta(1 / (tau_recover * fs)),
        output_gain(1 / (1 / (resistance + 2 / most) - resting_current)) {
    require(alpha + beta < 2, "with depletion in ", tau_deplete, " s and recovery in ", tau_recover,
            " s, the hair cell is stable only at sample rates above ",
            std::ceil(fs * (alpha + beta) / 2), " Hz, not at ", fs, " Hz");
  }

  double resistance, resting_current, resting_voltage, alpha, beta, output_gain;
};

void design_synapse(const Carfac& p, double fs, Coefficients& design) {
  HairCell& cell = design.constants.cell;
  const double drain = 2 * (1 - p.sat_reservoir) / p.sat_reservoir;
  const double scale = 2 * p.sat_rate / p.sat_reservoir;
  cell.refill = approach(p.tau_reservoir, fs);
  require(cell.refill * (1 + drain) <= 1, "with this sat_reservoir and sample rate, tau_reservoir ",
          "must be at least ", -1 / (fs * std::log1p(-1 / (1 + drain))), " s, not ",
          p.tau_reservoir);
  cell.per_width = std::numbers::log2e / p.sigmoid_width;
  cell.release_to_rate = (1 - cell.keep_smooth) * scale;
  cell.release_to_reservoir = cell.refill * drain;
  design.in_double |= too_slow_for_float(cell.refill);
  double lost = 0;
  for (int i = 0; i < kFiberClasses; ++i) {
    const double spont = p.spont_rates[i], spent = drain * spont / scale;
    require(spont < scale / (1 + drain),
            "with this sat_rate and sat_reservoir, spont_rates must be below ", scale / (1 + drain),
            ", not ", spont);
    cell.odds[i] = (1 - spent) * scale / spont - 1;
    const double weight = kHealthyFibers[i] * kNapPerSpikeRate;
    cell.weight[i] = weight * p.fiber_survival[p.fiber_survival.size() == 1 ? 0 : i];
    cell.resting_nap -= weight * spont;
    lost += (weight - cell.weight[i]) * spont;
    for (Extras<double>& extras : design.extras) {
      extras.fibers.rate[i] = spont;
      extras.fibers.spent[i] = spent;
    }
  }
  // The gain control answers lost fibres with more gain than the cascade was designed for.
  design.in_double |= lost > kMaxFloatLoss;
}

}  // namespace

std::vector<FiberRun> fiber_runs(const Carfac& p) {
  std::vector<FiberRun> runs;
  for (FiberClass kind : {FiberClass::high, FiberClass::medium, FiberClass::low}) {
    const std::size_t i = runs.size();
    runs.push_back({kind, 1, kHealthyFibers[i], p.fiber_survival[i % p.fiber_survival.size()]});
  }
  return runs;
}

void design_hair_cells(const Carfac& p, double fs, Coefficients& design) {
  HairCell& cell = design.constants.cell;
  cell.style = static_cast<Style>(p.ihc);
  if (cell.style == Style::hwr) return;

  const bool one_cap = cell.style == Style::one_cap;
  const double most = conductance(10), smooth = approach(p.tau_smooth, fs);
  const Capacitor first(most, conductance(0), one_cap ? p.tau_deplete : p.tau_deplete1,
                        one_cap ? p.tau_recover : p.tau_recover1, fs);
  cell.alpha = first.alpha;
  cell.keep1 = 1 - first.beta;
  cell.keep_smooth = 1 - smooth;
  cell.resting_depletion = 1 - first.resting_voltage;
  for (Channel<double>& channel : design.channels) channel.cell.depletion = cell.resting_depletion;
  design.in_double |= too_slow_for_float(std::min(first.beta, smooth));

  if (cell.style == Style::synapse) return design_synapse(p, fs, design);
  if (one_cap) {
    cell.flow_scale = smooth * first.output_gain / first.alpha;
    cell.resting_flow = smooth * first.output_gain * first.resting_current;
    return;
  }
  const Capacitor second(first.resistance / (first.resistance + 1 / most), cell.resting_depletion,
                         p.tau_deplete2, p.tau_recover2, fs);
  cell.keep2 = 1 - second.beta;
  cell.flow_scale = smooth * second.output_gain * second.resting_voltage;
  cell.resting_flow = smooth * second.output_gain * second.resting_current;
  cell.flow_drain = second.alpha;
  design.in_double |= too_slow_for_float(second.beta);
}

}  // namespace basilar::carfac
