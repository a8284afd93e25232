// A rate that is given in steps, on which fibres find their events with no work for each sample.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "runtime/aligned.h"
#include "spikes/kernel.h"

namespace basilar {

// A block of the rates of kLanes lanes, which run straight from each step to the next.
struct SteppedRate {
  const float* steps;  // `count` rows of kLanes, and one more
  int count;
  int spacing;         // samples between steps
  const int* lead;     // by which each lane's first step lies before the first sample
  std::int64_t first;  // sample
  int samples;
  const float* tile;  // the rates at each sample, if a signal is wanted
};

// One lane of a rate that runs straight from step to step, and of its running sums.
struct RateLane {
  const float* steps;
  const double* sums;
  int count;
  int spacing;
  double inverse_spacing;
  std::int64_t origin;  // the sample of the first step

  double total() const { return sums[count * kLanes]; }

  double at(std::int64_t sample) const {
    const auto [step, offset] = locate(sample);
    return steps[step * kLanes] + offset * slope(step);
  }

  double sum_before(std::int64_t sample) const {
    const auto [step, offset] = locate(sample);
    return sums[step * kLanes] + offset * (steps[step * kLanes] + 0.5 * (offset - 1) * slope(step));
  }

  // The first sample with which the sum reaches `target`, given the step that find_rows() names.
  std::int64_t reach(double target, int step) const {
    // Within a step the sum is a parabola.
    const double rest = target - sums[step * kLanes], bend = slope(step);
    const double start = steps[step * kLanes] - 0.5 * bend;
    const double taken = 2 * rest / (start + std::sqrt(std::abs(start * start + 2 * bend * rest)));
    // The order of the arguments turns the NaN of a zero rate into 0.
    return origin + step * spacing +
           static_cast<int>(std::min(spacing - 1.0, std::max(0.0, taken - 1e-9)));
  }

 private:
  std::pair<int, int> locate(std::int64_t sample) const {
    const int since = static_cast<int>(sample - origin);
    const int step = static_cast<int>((since + 0.5) * inverse_spacing);
    return {step, since - step * spacing};
  }

  double slope(int step) const {
    return (double{steps[(step + 1) * kLanes]} - steps[step * kLanes]) * inverse_spacing;
  }
};

// The running sums of one SteppedRate at a time.
class RateSums {
 public:
  explicit RateSums(int max_steps) : sums_((max_steps + 1) * kLanes) {}

  // Returns the first `count` lanes. `before` has their sums before the block's first step, and
  // moves on to the next block's.
  const RateLane* sum(const SteppedRate& rate, int count, double* before) {
    std::copy_n(before, kLanes, sums_.data());
    sum_steps_({rate.steps, rate.count, rate.spacing, count, sums_.data()});
    std::copy_n(&sums_[rate.samples / rate.spacing * kLanes], count, before);
    for (int lane = 0; lane < count; ++lane) {
      lanes_[lane] = {rate.steps + lane, &sums_[lane],       rate.count,
                      rate.spacing,      1.0 / rate.spacing, rate.first - rate.lead[lane]};
    }
    return lanes_;
  }

 private:
  AlignedVector<double> sums_;
  RateLane lanes_[kLanes];
  void (*sum_steps_)(const StepSumJob&) = BASILAR_SELECT(sum_steps);
};

}  // namespace basilar
