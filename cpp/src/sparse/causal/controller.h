// The threshold of the live encoder.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "basilar/sparse_code.h"
#include "sparse/controller.h"

namespace basilar::sparse {

// What became of a hop that has left the window.
struct Outcome {
  double energy;
  double error;
  int spikes;
  double threshold;
};

// Guesses a threshold from the peak level of the past second. For an SNR or a spike rate, it finds
// the one threshold that would have met the goal over that second, taking the error to be in
// proportion to the threshold and the spikes in inverse proportion, and corrects it by how far that
// second did miss. While a sound is new, the guess stands in for its past.
class CausalController {
 public:
  CausalController(const std::optional<Goal>& goal, double fs, int hop_samples);

  // For the next hop, from the mean square of the samples in the window.
  float threshold(double power);
  void record(const Outcome& outcome);

  // The peak power that the last threshold followed, and the floor under it.
  double level_power() const { return level_power_; }
  double floor_power() const { return floor_power_; }

  // How long a sound is remembered.
  std::int64_t memory_hops() const { return peak_hops_ * std::ssize(peaks_); }

  void reset();

 private:
  struct Segment {
    double peak_power = 0;
    double samples = 0;
    double energy = 0;
    double error = 0;
    double spikes = 0;
    double error_per_threshold = 0;
    double spikes_by_threshold = 0;
  };

  Segment& newest_segment() { return segments_[hops_ / segment_hops_ % segments_.size()]; }
  double& newest_peak() { return peaks_[hops_ / peak_hops_ % peaks_.size()]; }
  double sum(double Segment::* field) const;
  double for_snr(double peak_power, double guess) const;
  double for_rate(double guess) const;

  const Aim aim_;
  const double target_;  // in the unit of Controller::value
  const double guess_of_level_;
  const double fs_;
  const int hop_samples_;
  const std::int64_t segment_hops_, peak_hops_;

  std::vector<Segment> segments_;  // a ring over the past second
  std::vector<double> peaks_;      // a coarser one of the largest powers, for the floor
  std::int64_t hops_ = 0;
  double level_power_ = 0, floor_power_ = 0;
};

}  // namespace basilar::sparse
