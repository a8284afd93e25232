#include "synapse/power_law/decimator.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace basilar {
namespace {

// The steps that a filter covers, before and after its own. The extra one leaves room for the
// channels' different centres.
constexpr int kBefore = kKaiserSincReach + 1;
constexpr int kAfter = kKaiserSincReach;
constexpr int kMaxTailSteps = kAfter + 2;

}  // namespace

ResamplingFilter::ResamplingFilter(int ratio) : ratio_(ratio), half_(kKaiserSincReach * ratio) {
  for (std::size_t j = 0; j < half_.size(); ++j) half_[j] = kaiser_sinc(1.0 * j / ratio);
  const double sum = 2 * std::reduce(half_.begin(), half_.end()) - half_[0];
  for (double& tap : half_) tap /= sum;
  for (int age = 0; age < kKaiserSincReach; ++age) {
    onset_[age] = static_cast<float>(1 - std::reduce(half_.begin() + age * ratio + 1, half_.end()));
  }
}

double ResamplingFilter::operator[](std::int64_t offset) const {
  return std::abs(offset) < std::ssize(half_) ? half_[std::abs(offset)] : 0;
}

Decimator::Decimator(const ResamplingFilter& filter, std::vector<int> lead_in, int planes,
                     int max_samples, double tail_slope)
    : filter_(filter),
      spacing_(filter.ratio()),
      lead_in_(std::move(lead_in)),
      planes_(planes),
      lanes_(padded(std::ssize(lead_in_))),
      stride_(planes * lanes_ |
              kLanes),  // an odd number of cache lines spreads rows over the cache
      max_steps_(std::max(max_samples / spacing_ + 1, kMaxTailSteps)),
      tail_slope_(tail_slope),
      taps_((kBefore + kAfter) * spacing_ * lanes_),
      history_((kBefore + kAfter + max_steps_) * spacing_ * stride_),
      drive_(max_steps_ * stride_ + kLanes),  // a vector may be read from any lane on
      constant_(drive_.size()),
      origin_((kFirstFilteredStep - kBefore) * spacing_) {
  for (int channel = 0; channel < std::ssize(lead_in_); ++channel) {
    const int centre = kBefore * spacing_ - lead_in_[channel] % spacing_;
    for (int t = 0; t < (kBefore + kAfter) * spacing_; ++t) {
      taps_[t * lanes_ + channel] = static_cast<float>(filter[t - centre]);
    }
  }
}

// Calls visit(lane, the length of its lead-in).
template <class Visit>
void Decimator::each_lane(Visit visit) {
  for (int plane = 0; plane < planes_; ++plane) {
    for (int channel = 0; channel < std::ssize(lead_in_); ++channel) {
      visit(plane * lanes_ + channel, lead_in_[channel]);
    }
  }
}

Block Decimator::room(int samples) {
  if ((taken_ + samples - origin_) * stride_ > std::ssize(history_)) {
    const std::int64_t oldest = (next_step_ - kBefore) * spacing_;
    std::copy(row(oldest), row(taken_), history_.data());
    origin_ = oldest;
  }
  return {row(taken_), stride_, lanes_};
}

void Decimator::take(int samples) {
  if (taken_ == 0) {
    each_lane([&](std::ptrdiff_t lane, int lead) {
      for (auto n = std::max<std::int64_t>(origin_, -lead); n < 0; ++n) row(n)[lane] = row(0)[lane];
    });
  }
  taken_ += samples;
}

void Decimator::scale_onsets(float* rows, std::int64_t first, int count) {
  each_lane([&](std::ptrdiff_t lane, int lead) {
    const int start = -(lead / spacing_);
    const auto end = std::min<std::int64_t>(first + count, start + kKaiserSincReach);
    for (auto step = std::max<std::int64_t>(first, start); step < end; ++step) {
      rows[(step - first) * stride_ + lane] *= filter_.onset(step - start);
    }
  });
}

void Decimator::fill_constant(std::int64_t first, int count) {
  std::fill_n(constant_.data(), count * stride_, 1.f);
  scale_onsets(constant_.data(), first, count);
}

Steps Decimator::lead_in(std::int64_t first, int count) {
  for (int step = 0; step < count; ++step) std::copy_n(row(0), stride_, &drive_[step * stride_]);
  scale_onsets(drive_.data(), first, count);
  fill_constant(first, count);
  return {first, count, drive_.data(), constant_.data(), stride_};
}

Steps Decimator::filter_until(std::int64_t end, bool with_constant) {
  const std::int64_t first = std::exchange(next_step_, end);
  const int count = static_cast<int>(end - first);
  for (int plane = 0; plane < planes_; ++plane) {
    decimate_({row((first - kBefore) * spacing_) + plane * lanes_, drive_.data() + plane * lanes_,
               stride_, taps_.data(), (kBefore + kAfter) * spacing_, spacing_,
               static_cast<int>(lead_in_.size()), count});
  }
  if (with_constant) fill_constant(first, count);
  return {first, count, drive_.data(), with_constant ? constant_.data() : nullptr, stride_};
}

Steps Decimator::next() {
  return filter_until(taken_ / spacing_ - kAfter + 1, next_step_ < kKaiserSincReach);
}

Steps Decimator::rest() {
  // The last sample can lie just after a step's centre, and then needs the step after.
  const std::int64_t end = (taken_ + spacing_ - 1) / spacing_ + 2;
  const int tail = static_cast<int>((end - 1 + kAfter) * spacing_ - taken_);
  room(tail);
  each_lane([&](std::ptrdiff_t lane, int lead) {
    for (int i = 0; i < tail; ++i) row(taken_ + i)[lane] = i < 2 * lead ? row(taken_ - 1)[lane] : 0;
  });
  const Steps steps = filter_until(end, true);
  each_lane([&](std::ptrdiff_t lane, int lead) {
    for (int step = 0; step < steps.count; ++step) {
      const std::int64_t centre = (steps.first + step) * spacing_ - lead % spacing_;
      double change = 0;
      for (std::int64_t i = 0; taken_ + i < centre + kAfter * spacing_; ++i) {
        change += filter_[taken_ + i - centre] * (i < 2 * lead ? tail_slope_ * (i + 1) : -1);
      }
      constant_[step * stride_ + lane] += static_cast<float>(change);
    }
  });
  return steps;
}

}  // namespace basilar
