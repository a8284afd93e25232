// The forward pass: the paper's iteration with its loss, and the caller's dense arrays.
#pragma once

#include "sparse/cuda/learning/kernels.h"
#include "sparse/cuda/neurons.cuh"

namespace basilar::cuda {

struct ClipTile : Tile {
  __device__ ClipTile(const Warp& warp, const Clips& all)
      : Tile(warp, all.geometry, all.segments),
        clips(all),
        clip(segment_index / all.segments_each) {}

  __device__ int channel() const { return group * kGroupChannels + lane % kGroupChannels; }

  template <class T>
  __device__ __forceinline__ Quad read(const Dense<T>& dense, int nth) const {
    Quad quad = {};
    if (dense.values.size > 0) {
      for_each_in(dense, nth, [&](int frame, T& value) { quad.at[frame] = value; });
    }
    return quad;
  }

  // Calls visit(frame, value) for the neurons of this lane's quad that the array holds.
  template <class T, class Visit>
  __device__ __forceinline__ void for_each_in(const Dense<T>& dense, int nth, Visit visit) const {
    const std::int64_t first =
        (segment_index - segment.sound_begin) * clips.geometry.segment_frames + first_frame +
        nth * kWordFrames + lane / kGroupChannels * kQuadFrames - clips.first_frame;
    const std::int64_t row =
        std::int64_t{clip} * clips.frames * clips.channels +
        (dense.time_first ? channel() : std::int64_t{channel()} * clips.frames);
    const int pitch = dense.time_first ? clips.channels : 1;
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      if (channel() < clips.channels && can_fire(nth, frame)) {
        visit(frame, dense.values[row + (first + frame) * pitch]);
      }
    }
  }

  __device__ __forceinline__ Quad spikes(const Activity& activity, int nth) const {
    return activity.masks[word(nth)] >> lane & 1 ? load_once(activity.quads[quad(nth)]) : Quad{};
  }

  const Clips& clips;
  const int clip;
};

__device__ __forceinline__ void run(const Import& kernel, const Warp& warp) {
  const ClipTile tile(warp, kernel.clips);
  for (int nth = 0; nth < kTileWords; ++nth) {
    const Quad potential = tile.read(kernel.source, nth);
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      if (!(fabsf(potential.at[frame]) <= kernel.largest)) atomicMax(&kernel.faults[0], 1);
    }
    fire(tile, nth, potential, kernel.firing.thresholds[tile.segment_index],
         kernel.firing.nonlinearity, kernel.potential, kernel.activity);
  }
}

__device__ __forceinline__ void run(const Export& kernel, const Warp& warp) {
  const ClipTile tile(warp, kernel.clips);
  if (!tile.can_fire()) return;
  for (int nth = 0; nth < kTileWords; ++nth) {
    const Quad quad = kernel.source.masks.size > 0 ? tile.spikes(kernel.source, nth)
                                                   : load_once(kernel.source.quads[tile.quad(nth)]);
    tile.for_each_in(kernel.target, nth, [&](int frame, float& value) { value = quad.at[frame]; });
  }
}

// |Da - s|² = |s|² + a (a + inhibition - 2p).
__device__ __forceinline__ float loss_of(const Quad& spikes, const Quad& inhibited,
                                         const Quad& drive, float threshold,
                                         Nonlinearity nonlinearity) {
  float loss = 0;
#pragma unroll
  for (int frame = 0; frame < kQuadFrames; ++frame) {
    const float a = spikes.at[frame];
    if (a == 0) continue;
    const float cost = threshold * (nonlinearity == Nonlinearity::hard ? threshold / 2 : fabsf(a));
    loss += a * ((a + inhibited.at[frame]) / 2 - drive.at[frame]) + cost;
  }
  return loss;
}

__device__ __forceinline__ void run(const Advance& kernel, const Warp& warp) {
  const ClipTile tile(warp, kernel.clips);
  if (!tile.can_fire()) return;
  TileSum inhibition(warp, kernel.inhibition, tile.group);
  add_spikes(warp, kernel.clips.geometry, tile, kernel.before, inhibition);

  const bool moves = kernel.after.masks.size > 0, scores = kernel.losses.size > 0;
  // All loads come before the first store, so that they are in flight together.
  Quad drive[kTileWords], potential[kTileWords] = {}, spikes[kTileWords] = {};
#pragma unroll
  for (int nth = 0; nth < kTileWords; ++nth) {
    drive[nth] = load_once(kernel.drive[tile.quad(nth)]);
    if (moves) potential[nth] = load_once(kernel.potential[tile.quad(nth)]);
    if (scores) spikes[nth] = tile.spikes(kernel.before, nth);
  }
  const float threshold = kernel.firing.thresholds[tile.segment_index];
  float loss = 0;  // of 12 neurons; most cards take 32 to 64 times as long over a double
#pragma unroll
  for (int nth = 0; nth < kTileWords; ++nth) {
    const Quad inhibited = inhibition.total(nth);
    loss += loss_of(spikes[nth], inhibited, drive[nth], threshold, kernel.firing.nonlinearity);
    if (!moves) continue;
    const Quad change = integrate(tile, nth, kernel.step, drive[nth], inhibited, potential[nth]);
    if (kernel.change.size > 0) store_once(kernel.change[tile.quad(nth)], change);
    fire(tile, nth, potential[nth], threshold, kernel.firing.nonlinearity, kernel.potential,
         kernel.after);
  }
  if (!scores || !__any_sync(kAllLanes, loss != 0)) return;
  const double share = warp.sum<double>(loss);
  if (warp.lane == 0) kernel.losses[tile.index] += share;
}

__device__ __forceinline__ void run(const SumLosses& kernel, const Warp& warp) {
  const std::int64_t tiles = kernel.shares.size / kernel.losses.size,
                     segments = kernel.statistics.size / kernel.losses.size;
  double loss = 0;
  for (int i = warp.lane; i < segments; i += kWarp)
    loss += kernel.statistics[warp.task * segments + i].energy;
  loss *= kernel.iterations / 2.0;
  for (int i = warp.lane; i < tiles; i += kWarp) loss += kernel.shares[warp.task * tiles + i];
  loss = warp.sum(loss);
  if (warp.lane == 0) kernel.losses[warp.task] = static_cast<float>(loss);
}

}  // namespace basilar::cuda
