// The transpose of a Decimator: from the gradients of its steps to those of its samples.
#pragma once

#include "synapse/power_law/decimator.h"
#include "synapse/power_law/gradient_rows.h"

namespace basilar {

class DecimatorBackward {
 public:
  explicit DecimatorBackward(const Decimator& forward);

  // Moves on to the chunk before, whose steps add() then takes.
  void begin_chunk(std::int64_t first_sample, int samples, bool last);
  // Adds to one lane's gradients for the steps from `first` up to `end`, from a lane of a tile.
  void add(int lane, std::int64_t first, std::int64_t end, float gain, const float* tile);
  // The gradient of the chunk's samples, in the layout of Decimator::room().
  Block finish_chunk();

 private:
  float* row(std::int64_t sample) {
    return &grad_samples_[(sample - first_block_ * forward_.spacing_) * forward_.stride_];
  }

  const Decimator& forward_;
  AlignedVector<float> taps_;  // those of each phase together, in reverse
  GradientRows grad_steps_;
  AlignedVector<float> grad_samples_;
  std::vector<double> grad_lead_in_;
  std::int64_t first_sample_ = 0, end_sample_ = 0;
  std::int64_t first_block_ = 0, end_block_ = 0;  // of `spacing` samples, with those that are held
  bool last_ = false;
  void (*decimate_)(const DecimationJob&) = BASILAR_SELECT(decimate);
};

}  // namespace basilar
