#include "sparse/cuda/learning/differentiable.h"

#include <algorithm>
#include <climits>

#include "runtime/error.h"
#include "sparse/cuda/learning/adjoint.h"

namespace basilar::cuda {
namespace {

// A slice this large fills any GPU, and its memory is still kept from one call to the next.
constexpr std::int64_t kEnoughBytes = 800 << 20;
constexpr int kForwardArrays = 4;

// Cuts the batch into even slices that fit. A clip takes `arrays` over its neurons, and `other`
// bytes.
std::vector<Slice> slices(const Solver& solver, const Stream& stream, const sparse::Batch& batch,
                          int arrays, std::int64_t other) {
  const std::int64_t segments = solver.schedule.grid.segments(batch.samples);
  const std::int64_t quads = segments * solver.geometry.segment_words() * kWarp;
  // Kernels count quads and frames in 32 bits.
  require(quads <= INT_MAX / 2, "a clip of ", batch.samples,
          " samples is too long to learn from on a GPU");
  const std::int64_t bytes = arrays * quads * std::int64_t{sizeof(Quad) + 1} +
                             segments * solver.other_bytes_per_segment() + other;
  const std::int64_t usable = solver.usable_bytes(stream);
  if (bytes > usable) {
    throw OutOfMemory(concat("learning from one of these clips needs ", divide_up(bytes, 1 << 20),
                             " MB on the GPU, but ", usable >> 20,
                             " MB may be used; use shorter clips or a smaller truncate"));
  }
  const int most =
      static_cast<int>(std::max<std::int64_t>(1, std::min(usable, kEnoughBytes) / bytes));
  std::vector<Slice> all;
  for (std::int64_t first = 0, left = divide_up(batch.clips, most); left > 0; --left) {
    all.push_back({first, (batch.clips - first) / left});
    first += all.back().count;
  }
  return all;
}

int iterations_of(const EncodeOptions& options) {
  const auto* paper = std::get_if<PaperLca>(&options.solver);
  return paper ? paper->iterations : 0;
}

}  // namespace

DifferentiableCoder::DifferentiableCoder(const Dictionary& dictionary, int device,
                                         const EncodeOptions& options, const Execution& execution)
    : dictionary_(dictionary, device, execution),
      options_(options),
      execution_(execution),
      iterations_(iterations_of(options)),
      grid_(Solver(dictionary_, options, {}, execution).schedule.grid) {}

std::int64_t DifferentiableCoder::frames(std::int64_t samples) const {
  return grid_.end_frame(samples) - grid_.begin_frame();
}

void DifferentiableCoder::forward(const sparse::Batch& batch, const float* start,
                                  const sparse::Outputs& outputs,
                                  const Placement& placement) const {
  const Solver solver(dictionary_, options_, placement, execution_);
  const Stream stream(solver.tables.device, placement.stream);
  for (Slice slice : slices(solver, stream, batch, kForwardArrays, 0)) {
    Network(solver, stream, batch, slice, iterations_ > 0 ? 2 : 0)
        .forward(iterations_, start, outputs);
  }
  stream.wait();
}

void DifferentiableCoder::backward(const sparse::Batch& batch, const float* start, int truncate,
                                   const sparse::Gradients& gradients,
                                   const Placement& placement) const {
  require(truncate > 0, "truncate must be at least 1, not ", truncate);
  const Solver solver(dictionary_, options_, placement, execution_);
  const Stream stream(solver.tables.device, placement.stream);
  const BackwardPass pass(solver, stream, batch, iterations_, truncate, gradients);
  for (Slice slice : slices(solver, stream, batch, pass.arrays(), pass.other_bytes()))
    pass.add(slice, start);
  pass.finish();
  stream.wait();
}

}  // namespace basilar::cuda
