// Lyon's cascade of asymmetric resonators with fast-acting compression (Lyon 2011, 2017; Lyon et
// al. 2024). Its channels follow from the sample rate, and its input is in pascals.
//
// Outputs, all dimensionless but the last: "ihc" (the neural activity pattern), "bm", "ohc", "agc",
// "undamping", "receptor" (two_cap and synapse), and "rate" (synapse: 1/s, for fibres of high,
// medium and low spontaneous rate).
#pragma once

#include <numbers>
#include <optional>
#include <vector>

#include "basilar/audiogram.h"
#include "basilar/export.h"
#include "basilar/model.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

// Times are in seconds.
struct Carfac {
  enum class Ihc { hwr, one_cap, two_cap, synapse };

  Ihc ihc = Ihc::two_cap;
  int ears = 1;
  // From 0 to 1: one number, one for each ear, or one for each channel (ascending), ear after ear.
  std::vector<double> ohc_health = {1};
  Audiogram audiogram = {};                // sets ohc_health
  bool linear = false;                     // without the outer hair cells' instant nonlinearity
  std::optional<int> open_loop_from = {};  // the sample from which the gain control is not fed back
  bool stage_delay = false;                // of one sample, between neighbouring channels
  bool legacy_cpp = false;                 // as the authors' C++ of version 1, with one_cap

  double first_pole_angle = 0.85 * std::numbers::pi;  // rad/sample
  double erb_step = 0.5;
  double min_pole_hz = 30;
  double erb_break_hz = 165.3;
  double erb_q = 1000 / (24.7 * 4.37);
  double zero_ratio = std::numbers::sqrt2;
  double min_damping = 0.10;  // 0 or less derives it from the ERB
  double max_damping = 0.35;
  double damping_compression = 0.5;
  double velocity_scale = 0.1;
  double velocity_offset = 0.04;
  double highpass_hz = 20;

  double tau_smooth = 80e-6;
  double tau_deplete = 0.5e-3, tau_recover = 10e-3;     // one_cap
  double tau_deplete1 = 0.5e-3, tau_recover1 = 0.2e-3;  // two_cap and synapse
  double tau_deplete2 = 1e-3, tau_recover2 = 10e-3;     // two_cap

  std::vector<double> spont_rates = {50, 6, 1};    // 1/s, of the synapse's three classes
  std::vector<double> fiber_survival = {1, 1, 1};  // of each class, or one number for all
  double sat_rate = 200;                           // 1/s
  double sat_reservoir = 0.2;
  double sigmoid_width = 0.02;
  double tau_reservoir = 20e-3;

  // One value for each stage of the gain control. The last three may be empty, for the defaults.
  std::vector<double> agc_tau = {0.002, 0.008, 0.032, 0.128};
  std::vector<int> agc_decimation = {};      // 8, 2, 2, ...
  std::vector<double> agc_spread_apex = {};  // 2^(stage / 2) channels
  std::vector<double> agc_spread_base = {};  // 1.65 times as many
  double agc_stage_gain = 2;
  double agc_mix = 0.5;  // between the ears

  // In place of min_pole_hz, and of first_pole_angle.
  std::optional<double> low_hz = {}, high_hz = {};
};

Model make_model(const Carfac& parameters);

}  // namespace basilar
BASILAR_PUBLIC_END
