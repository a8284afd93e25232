#include <algorithm>
#include <numbers>

#include "sparse/baseline/baseline.h"

namespace basilar::sparse {
namespace {

constexpr double kShortestSeconds = 0.001;
// Fractions of the power. Each is left alone under its own, and taken out whole from twice that.
constexpr double kMinOffsetFraction = kOffsetFraction / 2, kRumbleFraction = 0.25;
// Over a short time, a low note has a mean too: the fraction starts here, and falls as 1 / time^2.
constexpr double kFirstFraction = 0.4, kChanceSeconds = 0.01;
// Half a turn of the cutoff takes this long, or as long as an atom.
constexpr double kHalfTurnSeconds = 0.025, kHalfTurnSamples = 24;

double part_to_take(double power, double least) {
  return std::clamp(power / (least + 1e-300) - 1, 0.0, 1.0);
}

}  // namespace

OffsetRemover::OffsetRemover(const Dictionary& dictionary)
    : fs_(dictionary.fs()),
      turn_(std::numbers::pi /
            std::max({kHalfTurnSeconds * fs_, kHalfTurnSamples, 1.0 * dictionary.length()})) {}

void OffsetRemover::process(std::span<float> hop) {
  // Digital silence, as before and after the stream, has no offset. Nor has a click within it.
  if (past_.seconds == 0 && hop.back() == 0) return;
  while (!hop.empty() && hop.front() == 0) hop = hop.subspan(1);
  while (!hop.empty() && hop.back() == 0) hop = hop.first(hop.size() - 1);
  if (hop.empty()) return reset();
  const double seconds = static_cast<double>(hop.size()) / fs_;
  past_.seconds = std::min(past_.seconds, kMeanSeconds) + seconds;
  remove_mean(hop, seconds / past_.seconds);
  remove_rumble(hop, seconds / past_.seconds);
}

void OffsetRemover::remove_mean(std::span<float> hop, double weight) {
  double sum = 0, energy = 0;
  for (double sample : hop) sum += sample, energy += sample * sample;
  past_.mean += weight * (sum / std::ssize(hop) - past_.mean);
  past_.power += weight * (energy / std::ssize(hop) - past_.power);
  if (past_.seconds < kShortestSeconds) return;
  const double chance = kChanceSeconds / past_.seconds;
  const double least =
      std::clamp(chance * chance, kMinOffsetFraction, kFirstFraction) * past_.power;
  const double offset = part_to_take(past_.mean * past_.mean, least) * past_.mean;
  for (float& sample : hop) sample -= static_cast<float>(offset);
}

// A Butterworth filter of second order.
void OffsetRemover::remove_rumble(std::span<float> hop, double weight) {
  double low = past_.low, band = past_.band, rumble = 0, energy = 0;
  for (float& sample : hop) {
    low += turn_ * band;
    const double under = low + std::numbers::sqrt2 * band;
    band += turn_ * (sample - under);
    rumble += low * low;
    energy += 1.0 * sample * sample;
    sample -= static_cast<float>(past_.rumble_part * under);
  }
  past_.low = low, past_.band = band;
  past_.rumble_power += weight * (rumble / std::ssize(hop) - past_.rumble_power);
  past_.steady_power += weight * (energy / std::ssize(hop) - past_.steady_power);
  past_.rumble_part = part_to_take(past_.rumble_power, kRumbleFraction * past_.steady_power);
}

}  // namespace basilar::sparse
