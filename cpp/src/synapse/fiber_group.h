// Fibres in the vector lanes, whatever their channel, so that one CF with many fibres or trials
// fills the vectors as well as many CFs with one. A "tile" is a signal of one group, in rows of
// kLanes.
#pragma once

#include <algorithm>

#include "pipeline/stage.h"
#include "runtime/dispatch.h"

namespace basilar {

// The planes of a signal that every fibre has in every trial.
struct FiberPlanes {
  int ears, trials, fibers;

  Trains trains(const StageSetup& setup) const { return setup.trains(fibers, ears, trials); }

  // Gives a design's ports these axes, but for those of length 1.
  void shape(std::vector<Port>& ports) const;

  // Refuses signals whose blocks would take more than a few gigabytes.
  void check_room(const StageSetup& setup, int max_given) const;

  int column(TrainLabel label, int channels) const {
    return ((label.ear * trials + label.trial) * fibers + label.fiber) * padded(channels) +
           label.channel;
  }
};

struct FiberGroup {
  int count = 0;
  TrainLabel labels[kLanes];
  int columns[kLanes];  // in a row of an output

  void add(TrainLabel label, int column) { labels[count] = label, columns[count++] = column; }

  // Copies a tile into an output, if that is wanted.
  void scatter(const float* tile, int samples, const Block& output) const;
  // The other way, for a gradient.
  void gather(const Block& output, int samples, float* tile) const;

 private:
  bool is_together() const;
};

// Port 0 holds the spikes, and the others are signals.
inline bool wants_signals(const std::array<bool, kMaxPorts>& wanted) {
  return std::count(wanted.begin() + 1, wanted.end(), true) > 0;
}

}  // namespace basilar
