#include "runtime/cuda/launch.cuh"
#include "sparse/cuda/baseline.cuh"
#include "sparse/cuda/learning/adjoint.cuh"
#include "sparse/cuda/learning/correlation.cuh"
#include "sparse/cuda/learning/fourier.cuh"
#include "sparse/cuda/learning/network.cuh"
#include "sparse/cuda/neurons.cuh"
#include "sparse/cuda/spikes.cuh"
#include "sparse/cuda/statistics.cuh"
#include "sparse/cuda/trim.cuh"

namespace basilar::cuda {

// With 64 Ki registers on a multiprocessor, this leaves 96 for a thread: a whole window of weights.
template <class Kernel>
constexpr int kResidentBlocks = 5;
// Those that hold 64 values a thread get 128.
template <>
constexpr int kResidentBlocks<TransformFilters> = 4;
template <bool Inverse>
constexpr int kResidentBlocks<TransformNeurons<Inverse>> = 4;
template <>
constexpr int kResidentBlocks<MixSpectra> = 4;

template <class Kernel>
void launch(const Stream& stream, std::int64_t tasks, const Kernel& kernel) {
  launch_warps<WarpSpace, kResidentBlocks<Kernel>>(stream, tasks, kernel);
}

template void launch(const Stream&, std::int64_t, const Survey&);
template void launch(const Stream&, std::int64_t, const SumSegments&);
template void launch(const Stream&, std::int64_t, const SubtractBaseline&);
template void launch(const Stream&, std::int64_t, const Project&);
template void launch(const Stream&, std::int64_t, const Control&);
template void launch(const Stream&, std::int64_t, const Iterate&);
template void launch(const Stream&, std::int64_t, const Trim&);
template void launch(const Stream&, std::int64_t, const Measure&);
template void launch(const Stream&, std::int64_t, const Compact&);
template void launch(const Stream&, std::int64_t, const CheckSpikes&);
template void launch(const Stream&, std::int64_t, const Decode&);
template void launch(const Stream&, std::int64_t, const Import&);
template void launch(const Stream&, std::int64_t, const Export&);
template void launch(const Stream&, std::int64_t, const Advance&);
template void launch(const Stream&, std::int64_t, const SumLosses&);
template void launch(const Stream&, std::int64_t, const StepBack&);
template void launch(const Stream&, std::int64_t, const ToSounds&);
template void launch(const Stream&, std::int64_t, const CorrelateSpikes&);
template void launch(const Stream&, std::int64_t, const CorrelateSamples&);
template void launch(const Stream&, std::int64_t, const SumParts&);
template void launch(const Stream&, std::int64_t, const ToAtoms&);
template void launch(const Stream&, std::int64_t, const TransformFilters&);
template void launch(const Stream&, std::int64_t, const TransformNeurons<false>&);
template void launch(const Stream&, std::int64_t, const TransformNeurons<true>&);
template void launch(const Stream&, std::int64_t, const MixSpectra&);

}  // namespace basilar::cuda
