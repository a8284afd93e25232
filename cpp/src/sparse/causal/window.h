// The neurons of the causal LCA.
#pragma once

#include <span>
#include <vector>

#include "runtime/aligned.h"
#include "sparse/causal/kernels.h"
#include "sparse/dictionary/tables.h"

namespace basilar::sparse {

struct WindowShape {
  int frames;
  int hop;  // frames that enter and leave at a time
  int max_active;
};

// The newest frames, which still compete. A frame enters with its first sample, before its atoms
// have been heard out: the future counts as silent, and their drive grows as it arrives. Its
// threshold falls as it ages, so that the best matches fire first. When it leaves, its spikes are
// final, and are taken from the drive of the frames that follow.
class Window {
 public:
  Window(const Tables& tables, const WindowShape& shape, const Execution& execution);

  // Takes a hop of samples. Returns the spikes of the oldest hop of frames, which count from 0.
  std::span<const Spike> advance(std::span<const float> samples, float threshold);

  // That of the last hop: higher than asked for if too many neurons would have fired.
  float threshold() const { return threshold_; }

  void reset();

 private:
  void hear(std::span<const float> samples);
  void keep_to_cap();
  std::span<const Spike> retire();

  const AtomsView& atoms_;
  const InhibitionView& table_;
  const WindowShape shape_;
  const int iterations_;  // in each hop
  const int reach_;       // of the last sample of a frame's atoms, in frames
  decltype(Kernels::inhibit) inhibit_;
  decltype(&add_drive<Isa::sse2>) add_drive_;
  decltype(&compete<Isa::sse2>) compete_;
  AlignedVector<float> steps_, profile_;

  AlignedVector<float> samples_, drive_, inhibition_, potential_, velocity_;
  std::vector<Spike> active_, retired_;
  int active_count_ = 0;
  int first_frame_ = 0;  // atoms before it end before the sound begins
  float threshold_ = 0;
  float forced_threshold_ = 0;
};

}  // namespace basilar::sparse
