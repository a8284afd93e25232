// The backward pass over a batch, a slice at a time.
#pragma once

#include <optional>

#include "sparse/cuda/learning/fast_inhibition.h"
#include "sparse/cuda/learning/network.h"

namespace basilar::cuda {

class BackwardPass {
 public:
  // With no iterations, the gradient is that of a finished code.
  BackwardPass(const Solver& solver, const Stream& stream, const sparse::Batch& batch,
               int iterations, int truncate, const sparse::Gradients& gradients);

  // What a clip takes: arrays over its neurons, and other bytes.
  int arrays() const { return 2 * stretch_ + 8; }
  std::int64_t other_bytes() const;

  void add(Slice slice, const float* start) const;
  void finish() const;

 private:
  struct Totals {
    Lags lags;
    Buffer<double> sums;
  };
  struct Work;

  Totals totals(int inputs, int largest_lag) const;
  std::int64_t spectrum_quads() const { return fast_ ? fast_->scratch_quads() : 0; }  // of a clip
  void through_iterations(Work& work, const float* start) const;
  void through_code(Work& work, const float* coefficients) const;

  const Solver& solver_;
  const Stream& stream_;
  const sparse::Batch batch_;
  const sparse::Gradients gradients_;
  const int iterations_, stretch_;
  const Totals spike_correlation_, sample_correlation_;
  const int part_quads_, parts_each_;
  std::optional<FastInhibition> fast_;
};

}  // namespace basilar::cuda
