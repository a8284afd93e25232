// Drops a segment's weakest spikes.
#pragma once

#include "sparse/cuda/activity.cuh"
#include "sparse/cuda/kernels.h"

namespace basilar::cuda {

// Orders a segment's spikes as the CPU does: by magnitude, then frame, then channel.
__device__ inline std::uint64_t strength(float amplitude, int frame, int channel,
                                         const Geometry& geometry) {
  const unsigned neuron = frame * geometry.groups * kGroupChannels + channel;
  return static_cast<std::uint64_t>(__float_as_int(fabsf(amplitude))) << 32 | neuron;
}

__device__ __forceinline__ void run(const Trim& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.geometry;
  const int index = static_cast<int>(warp.task), times = geometry.segment_frames / kWordFrames;
  const Segment segment = kernel.segments[index];
  const auto count_under = [&](std::uint64_t limit) {
    int count = 0;
    for_each_active(warp, geometry, segment, kernel.before.masks, index * times,
                    (index + 1) * times, [&](const ActiveQuad& active) {
                      if (!active.present) return;
                      const Quad quad = kernel.before.quads[active.index];
                      for (int i = 0; i < kQuadFrames; ++i) {
                        const int frame = active.quad * kQuadFrames + i;
                        count += quad.at[i] != 0 &&
                                 strength(quad.at[i], frame, active.channel, geometry) < limit;
                      }
                    });
    return warp.sum(count);
  };

  // The strength that has just so many under it, found bit by bit.
  const int drop = sparse::spikes_to_drop(kernel.ramps[index], count_under(~0ull), segment.place);
  std::uint64_t weakest_kept = 0;
  for (int bit = 62, under = 0; bit >= 0 && under < drop; --bit) {
    const int count = count_under(weakest_kept | 1ull << bit);
    if (count <= drop) weakest_kept |= 1ull << bit, under = count;
  }

  const std::uint64_t always_kept = strength(kernel.ramps[index].strongest_dropped, 0, 0, geometry);
  if (always_kept < weakest_kept) weakest_kept = always_kept;

  for (int own = 0; own < geometry.segment_words(); ++own) {
    const int word = index * geometry.segment_words() + own, time = own / geometry.groups;
    const int channel = own % geometry.groups * kGroupChannels + warp.lane % kGroupChannels;
    const int frame = time * kWordFrames + warp.lane / kGroupChannels * kQuadFrames;
    Quad quad = {};
    if (kernel.before.masks[word] >> warp.lane & 1) {
      quad = kernel.before.quads[word * kWarp + warp.lane];
    }
    for (int i = 0; i < kQuadFrames; ++i) {
      if (strength(quad.at[i], frame + i, channel, geometry) < weakest_kept) quad.at[i] = 0;
    }
    const bool any = count_nonzero(quad) > 0;
    if (any) kernel.after.quads[word * kWarp + warp.lane] = quad;
    const unsigned mask = __ballot_sync(kAllLanes, any);
    if (warp.lane == 0) kernel.after.masks[word] = mask;
  }
}

}  // namespace basilar::cuda
