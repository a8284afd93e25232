// Takes a DC offset and rumble out of a stream, with no delay.
#pragma once

#include <span>

#include "basilar/dictionary.h"

namespace basilar::lca {

// Each of its two steps acts only while there is much to take out, so other sounds pass unchanged.
// The first subtracts the running mean. The second is a high-pass, which has to shift the phase of
// the audible sound too, and so waits for rumble that is about as strong as the rest.
class OffsetRemover {
 public:
  explicit OffsetRemover(const Dictionary& dictionary);

  void process(std::span<float> hop);
  void reset() { past_ = {}; }

 private:
  struct Past {
    double seconds = 0;  // that the means cover
    double mean = 0, power = 0;
    double rumble_power = 0, steady_power = 0;  // the latter is without the mean
    double low = 0, band = 0;                   // of the state-variable filter
    double rumble_part = 0;
  };

  void remove_mean(std::span<float> hop, double weight);
  void remove_rumble(std::span<float> hop, double weight);

  const double fs_;
  const double turn_;  // the cutoff, in radians a sample
  Past past_;
};

}  // namespace basilar::lca
