// Sums of x[frame][input] neurons[frame + lag][lane], from which the atoms' gradient follows.
//
// As in sparse/cuda/convolution.cuh, a lane keeps 24 lags of its channel in registers, a window of
// 28 values serves the four frames of a quad, and the halves of the warp take alternate quads.
#pragma once

#include "sparse/cuda/learning/kernels.h"
#include "sparse/cuda/neurons.cuh"

namespace basilar::cuda {

class LagSum {
 public:
  __device__ LagSum(const Warp& warp, const Clips& clips, const Correlation& correlation)
      : warp_(warp), geometry_(clips.geometry), correlation_(correlation) {
    // Warps that read the same neurons run side by side.
    const Lags& lags = correlation.lags;
    const int of_input = lags.tiles * geometry_.groups, of_part = lags.inputs * of_input;
    const int within = static_cast<int>(warp.task % of_part);
    part_ = static_cast<int>(warp.task / of_part);
    input = within / of_input;
    first_lag_ = within % lags.tiles * kTileQuads - lags.before;
    channel_ = within % of_input / lags.tiles * kGroupChannels + warp.lane % kGroupChannels;
    clip = part_ / correlation.parts_each;
    quads_ = clips.segments_each * geometry_.segment_quads();
  }

  // load(quad) gives the input, `quad` counting from the start of the clip.
  template <class Load>
  __device__ __forceinline__ void add(Span<const Quad> neurons, Load load) {
    const int begin = part_ % correlation_.parts_each * correlation_.part_quads;
    const int end = min(begin + correlation_.part_quads, quads_);
    for (int first = begin; first < end; first += kWarp) {
      const int quad = first + warp_.lane;
      const Quad values = quad < end ? load(quad) : Quad{};
      share_nonzero(warp_, values, quad + first_lag_,
                    [&](const Quad& shared, int window) { accumulate(shared, neurons, window); });
    }
  }

  __device__ int index_of(int quad, int channel) const {
    return geometry_.quad_index(clip * quads_ + quad, channel);
  }

  __device__ __forceinline__ void store() const {
    const Lags& lags = correlation_.lags;
    const auto sums = correlation_.sums.part(part_ * lags.size(), lags.size());
    const std::int64_t first = lags.index(input, first_lag_ * kQuadFrames, channel_);
    const bool upper = warp_.lane >= kGroupChannels;
#pragma unroll
    for (int lag = 0; lag < kTileFrames; lag += 2) {
      const float even = sums_[lag], odd = sums_[lag + 1];
      const float sum =
          (upper ? odd : even) + __shfl_xor_sync(kAllLanes, upper ? even : odd, kGroupChannels);
      if (sum != 0) sums[first + (lag + upper) * lags.lanes] += sum;
    }
  }

  int clip, input;

 private:
  __device__ __forceinline__ void accumulate(const Quad values, Span<const Quad> neurons,
                                             int first) {
    Quad window[kWindowQuads];
#pragma unroll
    for (int i = 0; i < kWindowQuads; ++i) {
      const int quad = first + i;
      window[i] = quad >= 0 && quad < quads_ ? neurons[index_of(quad, channel_)] : Quad{};
    }
#pragma unroll
    for (int from = 0; from < kQuadFrames; ++from) {
#pragma unroll
      for (int lag = 0; lag < kTileFrames; ++lag) {
        sums_[lag] +=
            values.at[from] * window[(from + lag) / kQuadFrames].at[(from + lag) % kQuadFrames];
      }
    }
  }

  const Warp& warp_;
  const Geometry& geometry_;
  const Correlation& correlation_;
  int part_, channel_;
  int quads_;      // of a clip, in time
  int first_lag_;  // in quads
  float sums_[kTileFrames] = {};
};

__device__ __forceinline__ void run(const CorrelateSpikes& kernel, const Warp& warp) {
  LagSum sum(warp, kernel.clips, kernel.correlation);
  for (int moment = 0; moment < kernel.count; ++moment) {
    const Activity activity = kernel.history.at(kernel.first + moment);
    sum.add(kernel.tape.part(moment * activity.quads.size, activity.quads.size), [&](int quad) {
      const int index = sum.index_of(quad, sum.input);
      return activity.masks[index / kWarp] >> index % kWarp & 1 ? activity.quads[index] : Quad{};
    });
  }
  sum.store();
}

__device__ __forceinline__ void run(const CorrelateSamples& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.clips.geometry;
  LagSum sum(warp, kernel.clips, kernel.correlation);
  const Span<const float> sound =
      kernel.clips.segments[sum.clip * kernel.clips.segments_each].sound;
  sum.add(kernel.grad_drive, [&](int quad) {
    const std::int64_t frame = quad * kQuadFrames - geometry.segment_frames;
    return sample_quad(sound, frame * geometry.stride + sum.input, geometry.stride);
  });
  sum.store();
}

__device__ __forceinline__ void run(const SumParts& kernel, const Warp& warp) {
  const std::int64_t index = warp.task * kWarp + warp.lane;
  if (index >= kernel.totals.size) return;
  double total = kernel.totals[index];
#pragma unroll 8
  for (std::int64_t i = index; i < kernel.parts.size; i += kernel.totals.size)
    total += kernel.parts[i];
  kernel.totals[index] = total;
}

}  // namespace basilar::cuda
