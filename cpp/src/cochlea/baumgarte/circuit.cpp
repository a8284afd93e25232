#include "cochlea/baumgarte/circuit.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/constants.h"

namespace basilar::baumgarte {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kVoltsPerPascal = 1e-4 / kReferencePascals;
constexpr double kAmplification = 100;  // of an outer hair cell, for faint sound

// Returns the port resistance that the base of the cochlea sees.
double design_middle_ear(double fs, MiddleEar& ear) {
  constexpr double kScale = 0.0635;
  const double warp = 2000 * kPi / std::tan(1000 * kPi / fs);
  const double source = 1 / (1e5 * kScale), shunt_coil = 1 / (0.05 * warp * kScale);  // siemens
  const double capacitor = kScale / (1e-7 * warp), series_coil = 0.02815 * warp * kScale;  // ohms
  const double inlet = source + shunt_coil + 1 / (200 * kScale), bridge = 1 / (500 * kScale);
  const double tuned = capacitor + series_coil + 100 * kScale, branch = bridge + 1 / tuned;
  const double resistance = 1 / inlet + 1 / branch;
  ear = {source / inlet,      shunt_coil / inlet, capacitor / tuned,
         series_coil / tuned, bridge / branch,    1 / (branch * resistance)};
  return resistance;
}

// The conductance through which a hair cell drives its section, as a share of the section's loss.
double feedback_share(double bark) {
  const auto ramp = [](double x) { return std::max(x, 0.0); };
  return 0.97 / (1.55 * 148.5) *
         (1 + 0.16 * ramp(4.5 - bark) + 0.023 * ramp(bark - 10) + 0.04 * ramp(bark - 17) +
          0.06 * ramp(bark - 20));
}

// Of the hair cells that drive section i.
double total_weight(const Globals& globals, int i, int sections) {
  double total = 0;
  for (int j = std::max(i - kReach, 0); j <= std::min(i + kReach, sections - 1); ++j) {
    total += globals.weights[std::abs(j - i)];
  }
  return total;
}

}  // namespace

std::vector<double> resonances(int sections) {
  std::vector<double> hz = {5, 10};
  while (std::ssize(hz) < sections) {
    const double last = hz.back();
    hz.push_back(last + 0.1 * (25 + 75 * std::pow(1 + 1.4e-6 * last * last, 0.69)));
  }
  return hz;
}

Circuit design_circuit(const Baumgarte& parameters, double fs) {
  const int count = parameters.num_sections;
  const bool saturates = parameters.feedback && parameters.nonlinear;
  Circuit circuit = {std::vector<Section>(count), {}};
  Globals& globals = circuit.globals;
  globals.at_oval_window = parameters.input_at == Baumgarte::InputAt::oval_window;
  globals.positive_volts = kVoltsPerPascal;
  globals.negative_volts = kVoltsPerPascal * (saturates ? 0.99 : 1);
  globals.saturation = saturates;
  for (int distance = 0; distance <= (parameters.coupling ? kReach : 0); ++distance) {
    globals.weights[distance] = static_cast<float>(std::exp(-kPi * distance * distance / 32));
  }

  const std::vector<double> hz = resonances(count);
  double port = design_middle_ear(fs, globals.middle_ear), warp = 0;
  for (int i = count - 1; i >= 0; --i) {
    Section& section = circuit.sections[i];
    const double bark = (i + 1) / 10.0, omega = 2 * kPi * hz[i], theta = omega / fs;
    warp = omega / std::tan(theta / 2);
    const double capacity = 255e-9 + 335e-9 * bark / 24, weight = total_weight(globals, i, count);
    const double loss = omega * capacity / std::min({1 + bark / 2, 2 + bark / 4, 3 + bark / 8, 5.});
    const double resistance = std::sin(theta) / (2 * omega * capacity);
    const double feedback = parameters.feedback ? loss * feedback_share(bark) : 0;
    const double load = resistance * (loss + feedback * weight);
    section[kKappa] = 2 * std::pow(std::sin(theta / 2), 2);
    section[kLoss] = load / (1 + load);
    section[kGain] = kAmplification * resistance * feedback / (1 + load);

    if (parameters.coupling) {
      const double stiffness = std::pow(0.9 * omega, 2) * capacity / warp;
      const double total = 0.9 * loss + warp * capacity + stiffness;
      const double input = 0.9 * 20 * feedback / total;
      section[kSecondGain] = kAmplification * input, section[kSecondLoad] = weight * input;
      section[kSecondLoss] = (0.9 * loss + stiffness) / total;
      section[kSecondPull] = 2 * stiffness / total;
    }

    const double shunt = 12.5e-9 * warp, admittance = 1 / port + shunt + 1e-6;
    section[kLeak] = (shunt + 1e-6) / admittance;
    section[kTwoBeta] = 2 * shunt / admittance;
    port = 1 / admittance + resistance;
    section[kGamma] = resistance / port;
  }
  const double apex = 1 / port + 56.6e-9 * warp + 1 / 281.1e3;
  globals.apex_port = 2 / (port * apex), globals.apex_loss = 2 / (281.1e3 * apex);
  return circuit;
}

}  // namespace basilar::baumgarte
