// Sparse coding of a batch with a loss, and the gradients of both.
#pragma once

#include "basilar/sparse_code.h"
#include "sparse/segment.h"

namespace basilar::sparse {

struct Batch {
  const float* sounds;  // [clip][sample]
  std::int64_t clips;
  std::int64_t samples;

  std::span<const float> sound(std::int64_t clip) const {
    return {sounds + clip * samples, static_cast<std::size_t>(samples)};
  }
};

// Coefficients are [clip][channel][frame] and potentials [clip][frame][channel].
struct Outputs {
  float* coefficients;
  float* losses;      // one a clip: the energy, summed over PaperLca's iterations
  float* potentials;  // written by PaperLca only
};

struct Gradients {
  const float* grad_losses;
  const float* grad_coefficients;  // may be null
  float* grad_atoms;               // [channel][length]
  float* grad_sounds;              // may be null
};

// It keeps nothing of a batch: `backward` runs the iterations again, which costs less than
// storing them would.
class DifferentiableCoder {
 public:
  DifferentiableCoder(const Dictionary& dictionary, const EncodeOptions& options,
                      const Execution& execution);

  const Dictionary& dictionary() const { return dictionary_; }
  // Zero for the solvers whose iterations are not differentiated.
  int iterations() const { return iterations_; }
  std::int64_t frames(std::int64_t samples) const;

  // `start` holds the potentials to go on from, or is null.
  void forward(const Batch& batch, const float* start, const Outputs& outputs) const;

  // `start` is what `forward` was given if there are iterations, else the coefficients it gave.
  void backward(const Batch& batch, const float* start, int truncate,
                const Gradients& gradients) const;

 private:
  void forward_iterations(const Batch& batch, const float* start, const Outputs& outputs) const;
  void forward_codes(const Batch& batch, const Outputs& outputs) const;
  int threads_for(const Batch& batch) const;

  const Dictionary dictionary_;
  const EncodeOptions options_;
  const Execution execution_;
  const int iterations_;
  const std::unique_ptr<const SegmentSolver> solver_;
};

}  // namespace basilar::sparse
