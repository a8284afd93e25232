// One group of bands of the ear, as far as the compressed envelope and motion.
#pragma once

#include <array>

#include "runtime/parallel.h"
#include "scores/buffers.h"
#include "scores/design.h"

namespace basilar::kates {

// Room for the whole signals of one group.
class RowStore {
 public:
  RowStore(int signals, int samples);

  // Null past the last signal.
  Rows signal(int index) const;

 private:
  int signals_;
  std::ptrdiff_t stride_;
  Scratch values_;
};

// A sound's response. The bandwidths follow its level as a whole, so they take a pass of their own.
struct Response {
  Response(const Waveform& sound, const Thresholds& thresholds, int group, const Rows& its_envelope,
           const Rows& its_motion, Worker& worker);

  Rows envelope, motion;
  std::array<Band, kLanes> bands;
  std::array<double, kLanes> bandwidth, spectrum, compressed_energy = {};
  std::array<int, kLanes> group_delay;
};

}  // namespace basilar::kates
