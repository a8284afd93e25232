#include "sparse/causal/window.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "sparse/causal/slide.h"

namespace basilar::sparse {
namespace {

// These were fitted on spoken words.
constexpr double kIterationsOfAFrame = 160;
constexpr double kPartOfStableStep = 0.85;
constexpr double kLargestStep = 0.5;
constexpr float kMomentum = 0.7f;       // long atoms overlap much, and settle slowly without it
constexpr double kNewestThreshold = 4;  // as a multiple of the oldest frame's

constexpr float kRiseAtCap = 1.05f;
constexpr float kFallAfterCap = 0.97f;  // in each hop

}  // namespace

Window::Window(const Tables& tables, const WindowShape& shape, const Execution& execution)
    : atoms_(tables.atoms()),
      table_(tables.inhibition(execution)),
      shape_(shape),
      iterations_(static_cast<int>(std::ceil(kIterationsOfAFrame * shape.hop / shape.frames))),
      reach_(tables.reach()),
      inhibit_(select_kernels().inhibit),
      add_drive_(BASILAR_SELECT(add_drive)),
      compete_(BASILAR_SELECT(compete)),
      samples_((shape.hop + 2 * kDriveMargin) * atoms_.stride),
      drive_(whole_tiles(std::max(shape.frames + kDriveMargin, shape.hop + reach_)) * atoms_.lanes),
      inhibition_(drive_.size()),
      potential_(shape.frames * atoms_.lanes),
      velocity_(potential_.size()),
      active_(potential_.size()),
      retired_(shape.hop * atoms_.channels) {
  for (float step : tables.balanced_steps(execution)) {
    steps_.push_back(static_cast<float>(std::min(kPartOfStableStep * step, kLargestStep)));
  }
  for (int frame = 0; frame < shape.frames; ++frame) {
    const double youth = 1.0 * frame / shape.frames;
    profile_.push_back(static_cast<float>(std::pow(kNewestThreshold, youth)));
  }
  reset();
}

void Window::reset() {
  for (auto* values : {&drive_, &potential_, &velocity_}) std::ranges::fill(*values, 0.f);
  active_count_ = 0;
  first_frame_ = std::max(0, shape_.frames - shape_.hop - reach_);
  forced_threshold_ = 0;
}

std::span<const Spike> Window::advance(std::span<const float> samples, float threshold) {
  hear(samples);
  forced_threshold_ *= kFallAfterCap;
  threshold_ = std::max(threshold, forced_threshold_);
  for (int iteration = 0; iteration < iterations_; ++iteration) {
    inhibit_(table_, active_.data(), active_count_, whole_tiles(shape_.frames), inhibition_.data());
    active_count_ = compete_({.drive = drive_.data(),
                              .inhibition = inhibition_.data(),
                              .potential = potential_.data(),
                              .velocity = velocity_.data(),
                              .steps = steps_.data(),
                              .profile = profile_.data(),
                              .lanes = atoms_.lanes,
                              .frames = {first_frame_, shape_.frames},
                              .momentum = kMomentum,
                              .threshold = threshold_},
                             active_.data());
    keep_to_cap();
  }
  return retire();
}

void Window::hear(std::span<const float> samples) {
  float* padded_samples = &samples_[kDriveMargin * atoms_.stride];
  std::ranges::copy(samples, padded_samples);
  const int older = shape_.frames - shape_.hop;
  add_drive_(atoms_, padded_samples, static_cast<int>(samples.size()), older * atoms_.stride,
             {std::max(0, older - reach_), shape_.frames}, drive_.data());
}

// Raises the threshold just enough, in one pass whatever the excess.
void Window::keep_to_cap() {
  if (active_count_ <= shape_.max_active) return;
  const auto active = std::span(active_).first(active_count_);
  const auto strength = [&](const Spike& spike) {
    return std::abs(spike.amplitude) / profile_[spike.frame];
  };
  const auto strengths = std::span(inhibition_).first(active_count_);  // free until next iteration
  std::ranges::transform(active, strengths.begin(), strength);
  std::ranges::nth_element(strengths, strengths.begin() + shape_.max_active, std::greater{});
  threshold_ = forced_threshold_ = kRiseAtCap * strengths[shape_.max_active];
  const auto weak = [&](const Spike& spike) { return strength(spike) <= threshold_; };
  active_count_ -=
      static_cast<int>(active.end() - std::remove_if(active.begin(), active.end(), weak));
}

std::span<const Spike> Window::retire() {
  int retired = 0, staying = 0;
  for (Spike spike : std::span(active_).first(active_count_)) {
    if (spike.frame < shape_.hop) {
      retired_[retired++] = spike;
    } else {
      spike.frame -= shape_.hop;
      active_[staying++] = spike;
    }
  }
  active_count_ = staying;
  if (retired > 0) {
    const int frames = whole_tiles(shape_.hop + reach_);
    inhibit_(table_, retired_.data(), retired, frames, inhibition_.data());
    std::transform(drive_.begin(), drive_.begin() + frames * atoms_.lanes, inhibition_.begin(),
                   drive_.begin(), std::minus{});
  }
  for (auto* values : {&drive_, &potential_, &velocity_}) slide(*values, shape_.hop * atoms_.lanes);
  first_frame_ = std::max(0, first_frame_ - shape_.hop);
  return std::span(retired_).first(retired);
}

}  // namespace basilar::sparse
