// The paper's neurons over the clips that are in the GPU's memory together.
#pragma once

#include "runtime/parallel.h"
#include "sparse/cuda/learning/kernels.h"
#include "sparse/cuda/sounds.h"
#include "sparse/learning/differentiable.h"

namespace basilar::cuda {

// Clips [first, first + count) of a batch.
struct Slice {
  std::int64_t first;
  std::int64_t count;

  // Of an array with `size` values a clip. Empty if that is null.
  template <class T>
  Span<T> of(T* all, std::int64_t size) const {
    return all ? Span<T>{all + first * size, count * size} : Span<T>{};
  }
};

class Network {
 public:
  // It keeps the spikes of the latest `slots` iterations.
  Network(const Solver& solver, const Stream& stream, const sparse::Batch& batch, Slice slice,
          int slots);

  // This slice of a caller's array over the neurons.
  template <class T>
  Dense<T> dense(T* all, bool time_first) const {
    return {slice_.of(all, std::int64_t{clips_.frames} * clips_.channels), time_first};
  }

  // Both set the spikes before the first iteration. Null potentials are those of neurons at rest.
  void start_from(const float* potentials);
  void take_code(const float* coefficients, Span<Quad> copy);  // also writes them as quads

  // Adds each tile's loss before the iteration to `losses`, and writes how the potentials change.
  // Either may be empty.
  void iterate(Span<double> losses, Span<Quad> change);

  // Runs the solver to its end, or PaperLca for `iterations` from `potentials`.
  void forward(int iterations, const float* potentials, const sparse::Outputs& outputs);

  // Lets an interrupt in.
  void checkpoint();

  const Sounds& sounds() const { return sounds_; }
  const Clips& clips() const { return clips_; }
  const History& history() const { return history_; }

 private:
  void set_thresholds(const std::vector<float>& thresholds, Nonlinearity nonlinearity);
  void fix_threshold(double threshold);
  Buffer<int> load(const Dense<const float>& source, Span<Quad> target) const;
  void advance(const Activity& before, const Activity& after, Span<double> losses,
               Span<Quad> change) const;

  const Solver& solver_;
  const Stream& stream_;
  const Slice slice_;
  ClipSummary traces_;  // which a solver may be set to write, and nothing reads
  const std::vector<Job> jobs_;
  const Sounds sounds_;
  const Clips clips_;
  const Buffer<unsigned> masks_;
  const Buffer<Quad> quads_, potential_;
  const History history_;
  Buffer<float> thresholds_;
  Firing firing_ = {};
  Worker caller_;
  int done_ = 0;  // iterations
  int checkpoints_ = 0;
};

}  // namespace basilar::cuda
