// The passes over the samples that sparse/baseline/baseline.h needs.
#pragma once

#include "sparse/cuda/statistics.cuh"

namespace basilar::cuda {

__device__ __forceinline__ void run(const SumSegments& kernel, const Warp& warp) {
  const int index = static_cast<int>(warp.task);
  const Span<const float> samples = samples_of(kernel.segments[index], index, kernel.geometry);
  const int step = kernel.geometry.segment_samples() / sparse::kKnotsPerSegment;
  sparse::SegmentSums sums = {{0, static_cast<int>(samples.size)}, {}, {}};
  for (int part = 0; part < sparse::kKnotsPerSegment; ++part) {
    double plain = 0, moment = 0;
    for (int n = warp.lane; n < min(step, sums.whole.samples - part * step); n += kWarp) {
      const double sample = samples[part * step + n];
      plain += sample;
      moment += sample * n;
    }
    sums.plain[part] = warp.sum(plain);
    sums.moment[part] = warp.sum(moment);
  }
  if (warp.lane == 0) kernel.sums[index] = sums;
}

__device__ __forceinline__ void run(const SubtractBaseline& kernel, const Warp& warp) {
  const int index = static_cast<int>(warp.task), size = kernel.geometry.segment_samples();
  const Span<const float> samples = samples_of(kernel.segments[index], index, kernel.geometry);
  const int step = size / sparse::kKnotsPerSegment;
  for (int n = warp.lane; n < samples.size; n += kWarp) {
    const std::int64_t knot = warp.task * sparse::kKnotsPerSegment + n / step;
    kernel.samples[warp.task * size + n] =
        samples[n] -
        sparse::between_knots(kernel.knots[knot], kernel.knots[knot + 1], n % step, step);
  }
}

}  // namespace basilar::cuda
