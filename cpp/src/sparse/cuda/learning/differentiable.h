// sparse::DifferentiableCoder on a GPU. All arrays are in device memory.
#pragma once

#include "basilar/cuda.h"
#include "sparse/learning/differentiable.h"

namespace basilar::cuda {

// Neither the run nor the memory at hand changes one bit of a result.
class DifferentiableCoder {
 public:
  DifferentiableCoder(const Dictionary& dictionary, int device, const EncodeOptions& options,
                      const Execution& execution);

  std::int64_t frames(std::int64_t samples) const;

  void forward(const sparse::Batch& batch, const float* start, const sparse::Outputs& outputs,
               const Placement& placement) const;
  void backward(const sparse::Batch& batch, const float* start, int truncate,
                const sparse::Gradients& gradients, const Placement& placement) const;

 private:
  const DeviceDictionary dictionary_;
  const EncodeOptions options_;
  const Execution execution_;
  const int iterations_;  // zero for the solvers whose iterations are not differentiated
  const sparse::Grid grid_;
};

}  // namespace basilar::cuda
