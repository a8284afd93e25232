// Inside a pipeline a spike names its train by one number. Numbers ascend by channel, fibre, ear
// and trial, which is the order of the spikes of one sample.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace basilar {

// A spike as a stage gives it.
struct Firing {
  std::uint32_t sample;  // modulo 2^32
  std::uint32_t train;
};

struct TrainLabel {
  int channel;  // the lane of the stage's blocks
  int fiber, ear, trial;
};

// Threads can divide a channel's trains. A stage then leaves out those before `from` in its first
// channel, and those from `to` on in its last, both in `parts` of a channel.
struct TrainCut {
  int from = 0, to = 1, parts = 1;
};

// The trains that a stage runs.
class Trains {
 public:
  Trains(int channels, int fibers, int ears, int trials, TrainCut cut = {})
      : fibers_(fibers),
        ears_(ears),
        trials_(trials),
        first_(static_cast<int>(std::int64_t{in_channel()} * cut.from / cut.parts)),
        end_(static_cast<int>(std::int64_t{in_channel()} * cut.to / cut.parts) +
             in_channel() * (channels - 1)) {}

  int in_channel() const { return fibers_ * ears_ * trials_; }
  int first() const { return first_; }
  int size() const { return end_ - first_; }

  std::uint32_t number(TrainLabel label) const {
    return ((label.channel * fibers_ + label.fiber) * ears_ + label.ear) * trials_ + label.trial;
  }

  // The first of a fibre's trials that is run, and their end.
  std::pair<int, int> trials_of(int channel, int fiber, int ear) const {
    const auto base = static_cast<int>(number({channel, fiber, ear, 0}));
    return {std::clamp(first_ - base, 0, trials_), std::clamp(end_ - base, 0, trials_)};
  }

  // Calls visit(label) for each, in order.
  template <class Visit>
  void each(Visit visit) const {
    for (int group = first_ / trials_; group * trials_ < end_; ++group) {
      const int channel = group / ears_ / fibers_, fiber = group / ears_ % fibers_;
      const auto [first, end] = trials_of(channel, fiber, group % ears_);
      for (int trial = first; trial < end; ++trial) {
        visit(TrainLabel{channel, fiber, group % ears_, trial});
      }
    }
  }

 private:
  int fibers_, ears_, trials_;
  int first_, end_;
};

}  // namespace basilar
