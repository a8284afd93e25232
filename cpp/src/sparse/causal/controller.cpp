#include "sparse/causal/controller.h"

#include <algorithm>
#include <cmath>

#include "sparse/level.h"

namespace basilar::sparse {
namespace {

constexpr double kMemorySeconds = 1;
constexpr double kSegmentSeconds = 0.02;
constexpr double kPeakSeconds = 1;
constexpr int kNewtonSteps = 4;

// These were fitted on spoken words.
constexpr double kThresholdOfLevel = 1;
// A guess weighs as much as this long a past:
constexpr double kSnrGuessSeconds = 0.25, kRateGuessSeconds = 0.1;
constexpr double kLowestOfGuess = 0.1, kHighestOfGuess = 100;

std::int64_t count_of(double seconds, double unit_seconds) {
  return std::max<std::int64_t>(1, std::llround(seconds / unit_seconds));
}

Aim aim_of(const std::optional<Goal>& goal) {
  if (!goal) return Aim::level;
  if (goal->kind == Goal::Kind::threshold) return Aim::threshold;
  return goal->kind == Goal::Kind::snr_db ? Aim::error_fraction : Aim::spike_density;
}

double target_of(Aim aim, double value, double fs) {
  if (aim == Aim::error_fraction) return std::pow(10, -value / 10);
  if (aim == Aim::spike_density) return std::clamp(value / fs, 1e-9, 1e4);  // for float32's sake
  return value;
}

// The threshold at which speech meets a target, over its peak RMS.
double guess_of_level(Aim aim, double target, double fs) {
  const double at_48k = aim == Aim::error_fraction  ? 10 * std::pow(target, 0.9)
                        : aim == Aim::spike_density ? 1000 / (target * fs)
                                                    : target;
  return at_48k * std::sqrt(fs / 48000);  // as inner products with atoms of unit energy grow
}

}  // namespace

CausalController::CausalController(const std::optional<Goal>& goal, double fs, int hop_samples)
    : aim_(aim_of(goal)),
      target_(target_of(aim_, goal ? goal->value : kThresholdOfLevel, fs)),
      guess_of_level_(guess_of_level(aim_, target_, fs)),
      fs_(fs),
      hop_samples_(hop_samples),
      segment_hops_(count_of(kSegmentSeconds, hop_samples / fs)),
      peak_hops_(count_of(kPeakSeconds, hop_samples / fs)),
      segments_(count_of(kMemorySeconds, segment_hops_ * hop_samples / fs) + 1),
      peaks_(count_of(kFloorSeconds, peak_hops_ * hop_samples / fs) + 1) {}

void CausalController::reset() {
  std::ranges::fill(segments_, Segment{});
  std::ranges::fill(peaks_, 0);
  hops_ = 0;
}

float CausalController::threshold(double power) {
  if (aim_ == Aim::threshold) return static_cast<float>(target_);
  newest_segment().peak_power = std::max(newest_segment().peak_power, power);
  newest_peak() = std::max(newest_peak(), power);
  const double floor_power =
      std::max(kFloorPower * std::ranges::max(peaks_), kLowestLevel * kLowestLevel);
  double peak_power = floor_power;
  for (const Segment& segment : segments_) peak_power = std::max(peak_power, segment.peak_power);
  level_power_ = peak_power;
  floor_power_ = floor_power;

  const double guess = guess_of_level_ * std::sqrt(peak_power);
  const double wanted = aim_ == Aim::error_fraction  ? for_snr(peak_power, guess)
                        : aim_ == Aim::spike_density ? for_rate(guess)
                                                     : guess;
  const double lowest = std::max(kLowestOfGuess * guess, guess_of_level_ * std::sqrt(floor_power));
  return static_cast<float>(std::clamp(wanted, lowest, kHighestOfGuess * guess));
}

void CausalController::record(const Outcome& outcome) {
  Segment& segment = newest_segment();
  segment.samples += hop_samples_;
  segment.energy += outcome.energy;
  segment.error += outcome.error;
  segment.spikes += outcome.spikes;
  segment.error_per_threshold += outcome.error / outcome.threshold;
  segment.spikes_by_threshold += outcome.spikes * outcome.threshold;
  ++hops_;
  if (hops_ % segment_hops_ == 0) newest_segment() = {};
  if (hops_ % peak_hops_ == 0) newest_peak() = 0;
}

double CausalController::sum(double Segment::* field) const {
  double total = 0;
  for (const Segment& segment : segments_) total += segment.*field;
  return total;
}

double CausalController::for_snr(double peak_power, double guess) const {
  const double energy = sum(&Segment::energy);
  const double guessed_error =
      target_ * std::max(peak_power * kSnrGuessSeconds * fs_ - energy, 0.0);
  const double allowed = target_ * energy + guessed_error;
  // A segment's error cannot pass its energy. So the sum is concave, and Newton's steps rise to it.
  double threshold = 0;
  for (int step = 0; step < kNewtonSteps; ++step) {
    double lost = 0, slope = guessed_error / guess;
    for (const Segment& segment : segments_) {
      const bool all_lost = segment.error_per_threshold * threshold > segment.energy;
      lost += all_lost ? segment.energy : 0;
      slope += all_lost ? 0 : segment.error_per_threshold;
    }
    if (slope == 0) break;
    threshold = (allowed - lost) / slope;
  }
  return threshold == 0 ? guess : threshold * allowed / (sum(&Segment::error) + guessed_error);
}

double CausalController::for_rate(double guess) const {
  const double guessed_spikes = target_ * kRateGuessSeconds * fs_;
  const double allowed = target_ * sum(&Segment::samples) + guessed_spikes;
  const double threshold = (sum(&Segment::spikes_by_threshold) + guessed_spikes * guess) / allowed;
  // Onsets overspend and pauses cannot, so only an excess needs correcting.
  const double excess = std::max(1.0, (sum(&Segment::spikes) + guessed_spikes) / allowed);
  return threshold * excess * excess;
}

}  // namespace basilar::sparse
