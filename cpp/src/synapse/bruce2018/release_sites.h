// One fibre's four release sites and its refractoriness, run from event to event.
//
// A site that has released redocks after a random time, and from then on sums a quarter of the
// rate. It releases when that sum reaches a random threshold, which a table of running sums finds.
// Equations and symbols: docs/equations/bruce2018.md.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "basilar/bruce2018.h"
#include "runtime/random.h"
#include "spikes/stepped_rate.h"

namespace basilar {

// How the mean redocking time relaxes, with a time constant of 60 ms.
class Relaxation {
 public:
  explicit Relaxation(double sample_rate) : fs(sample_rate) {
    const double keep = 1 - 1 / (0.06 * fs);
    for (int n = 0; n < kFine; ++n) fine_[n] = std::pow(keep, n);
    for (double left = 1; left > 1e-9; left *= fine_[kFine - 1] * keep) coarse_.push_back(left);
    coarse_.push_back(0);
  }

  double left_after(std::int64_t samples) const {
    const auto n = static_cast<std::size_t>(std::max<std::int64_t>(samples, 0));
    return coarse_[std::min(n / kFine, coarse_.size() - 1)] * fine_[n % kFine];
  }

  // Calls visit(left_after(n)) for so many samples from n = `age` on.
  template <class Visit>
  void each_left(std::int64_t age, int samples, Visit visit) const {
    for (; samples > 0 && age < 0; ++age, --samples) visit(1.0);
    while (samples > 0) {
      const int first = static_cast<int>(age % kFine), count = std::min(samples, kFine - first);
      const double coarse = left_after(age - first);
      for (int n = first; n < first + count; ++n) visit(coarse * fine_[n]);
      age += count, samples -= count;
    }
  }

  const double fs;

 private:
  static constexpr int kFine = 256;
  double fine_[kFine];
  std::vector<double> coarse_;
};

class ReleaseSites {
 public:
  static constexpr int kSites = 4;

  ReleaseSites(const Bruce2018Fiber& fiber, double fs, Random random)
      : random_(random),
        excess_(0.0136 + 0.00002 * fiber.spont - kRestingRedock),
        absolute_(fiber.t_abs * fs),
        relative_(fiber.t_rel * fs) {}

  // Gives the sites a past, in which the rate was what it is at sample 0.
  void start(const RateLane& rate, const Relaxation& relaxation) {
    const double first_rate = rate.at(0), fs = relaxation.fs;
    const int longest = static_cast<int>(std::lround(0.25 * fs));
    const double mean = fs * (kSites / std::max(first_rate, 0.1) + kRestingRedock + excess_);
    for (auto& when : when_) {
      when = -static_cast<std::int64_t>(std::min<double>(longest, mean * random_.exponential()));
    }
    std::ranges::sort(when_);
    recovers_at_ = static_cast<double>(when_[0]);
    float steps[kLanes + 1];
    double sums[kLanes + 1];
    steps[0] = steps[kLanes] = static_cast<float>(first_rate);
    sums[kLanes] = rate.sum_before(0), sums[0] = sums[kLanes] - longest * first_rate;
    const RateLane past = {steps, sums, 1, longest, 1.0 / longest, -longest};
    for (int site = earliest(); when_[site] < 0; site = earliest()) {
      if (undocked_[site]) {
        redock(site, past, relaxation);
        if (releases_within(site, past)) find_release(site, past, 0);
      } else {
        release(site, past, relaxation);
      }
    }
  }

  // The site with the next event.
  int earliest() const {
    std::int64_t least = when_[0] * kSites;
    for (int site = 1; site < kSites; ++site) least = std::min(least, when_[site] * kSites + site);
    return static_cast<int>(least & (kSites - 1));
  }

  std::int64_t when(int site) const { return when_[site]; }
  double level(int site) const { return level_[site]; }
  bool undocked(int site) const { return undocked_[site]; }

  // Whether the site waits for a release that find_release() can now place.
  bool releases_within(int site, const RateLane& rate) const {
    return (when_[site] == kNever) & (level_[site] <= rate.total());
  }

  // Where the rate is 0, the sum may have been at the level since before the site redocked.
  void find_release(int site, const RateLane& rate, int step) {
    when_[site] = std::max(last_redocked_, rate.reach(level_[site], step));
  }

  void redock(int site, const RateLane& rate, const Relaxation& relaxation) {
    const std::int64_t now = std::exchange(when_[site], kNever);
    excess_ = excess_at(now - 1, relaxation) + kRedockJump;
    level_[site] += rate.sum_before(now);
    undocked_[site] = false;
    last_redocked_ = now;
  }

  // Returns whether the fibre fires.
  bool release(int site, const RateLane& rate, const Relaxation& relaxation) {
    const std::int64_t now = when_[site];
    const double delay = (kRestingRedock + excess_at(now - 1, relaxation)) * relaxation.fs;
    when_[site] = now + 1 + static_cast<std::int64_t>(delay * random_.exponential());
    const bool fires = now >= recovers_at_;
    if (fires) {
      const double relative = relative_ * 100 / std::max(rate.at(now), 100.0);
      recovers_at_ = now + std::max(1.0, absolute_ + relative * random_.exponential());
    }
    level_[site] = kSites * static_cast<std::int64_t>(relaxation.fs * random_.exponential());
    undocked_[site] = true;
    return fires;
  }

  // Writes the mean redocking time, in seconds, into a lane, for samples since its last jump.
  void trace(std::int64_t first, int samples, const Relaxation& relaxation, float* lane) const {
    relaxation.each_left(first - last_redocked_, samples, [&](double left) {
      *std::exchange(lane, lane + kLanes) = static_cast<float>(kRestingRedock + excess_ * left);
    });
  }

 private:
  static constexpr double kRestingRedock = 0.014, kRedockJump = 0.0004;  // s
  static constexpr std::int64_t kNever = std::int64_t{1} << 60;

  double excess_at(std::int64_t sample, const Relaxation& relaxation) const {
    return excess_ * relaxation.left_after(sample - last_redocked_);
  }

  // An undocked site redocks at `when`, and `level` is its threshold. A docked one releases once
  // the running sum reaches `level`; `when` is that sample, or kNever until the rate is known.
  std::int64_t when_[kSites] = {};
  double level_[kSites] = {};
  bool undocked_[kSites] = {};
  Random random_;
  double excess_;  // of the mean redocking time over its resting value, after the last jump
  std::int64_t last_redocked_ = kNever;
  double recovers_at_ = 0;
  double absolute_, relative_;  // refractory times, in samples
};

}  // namespace basilar
