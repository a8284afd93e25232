// G - I times dense neurons by overlap-save, for clips of one length.
#pragma once

#include "sparse/cuda/learning/fourier_kernels.h"
#include "sparse/cuda/round.h"

namespace basilar::cuda {

class FastInhibition {
 public:
  // Than the direct sum. It does not depend on the batch, so that results repeat.
  static bool is_faster(const Solver& solver, std::int64_t samples);

  FastInhibition(const Solver& solver, const Stream& stream, std::int64_t samples);

  std::int64_t scratch_quads() const;  // for each clip

  // Writes only the quads that hold a neuron that may fire.
  void apply(const Clips& clips, Span<Quad> neurons, Span<Quad> inhibition,
             Span<Quad> scratch) const;

 private:
  const Stream& stream_;
  const int channels_;
  const Segments segments_;
  const Buffer<Complex> twiddles_;
  const Buffer<Quad> filters_;
};

}  // namespace basilar::cuda
