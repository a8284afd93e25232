// Projection and the LCA iteration.
#pragma once

#include "sparse/cuda/activity.cuh"
#include "sparse/cuda/convolution.cuh"
#include "sparse/cuda/kernels.h"

namespace basilar::cuda {

// A warp's tile, and its lane's three quads in it.
struct Tile {
  __device__ Tile(const Warp& warp, const Geometry& geometry, Span<const Segment> segments)
      : index(static_cast<int>(warp.task)),
        lane(warp.lane),
        groups(geometry.groups),
        time(index / groups),
        group(index - time * groups),
        segment_index(time / geometry.segment_tiles()),
        first_frame((time - segment_index * geometry.segment_tiles()) * kTileFrames),
        segment(segments[segment_index]) {}

  __device__ int word(int nth) const { return (time * kTileWords + nth) * groups + group; }
  __device__ int quad(int nth) const { return word(nth) * kWarp + lane; }
  __device__ int peak(int of_group) const { return segment_index * groups + of_group; }

  __device__ bool can_fire() const {
    return max(first_frame, segment.frame_begin) <
           min(first_frame + kTileFrames, segment.frame_end);
  }
  __device__ bool can_fire(int nth, int frame) const {
    frame += first_frame + nth * kWordFrames + lane / kGroupChannels * kQuadFrames;
    return frame >= segment.frame_begin && frame < segment.frame_end;
  }

  const int index, lane, groups, time, group, segment_index;
  const int first_frame;  // in the segment
  const Segment segment;
};

// One phase of the samples within the stride, over four frames.
__device__ inline Quad sample_quad(Span<const float> sound, std::int64_t first, int stride) {
  Quad samples;
#pragma unroll
  for (int frame = 0; frame < kQuadFrames; ++frame) {
    const std::int64_t n = first + frame * stride;
    samples.at[frame] = n >= 0 && n < sound.size ? sound[n] : 0;
  }
  return samples;
}

__device__ __forceinline__ void run(const Project& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.geometry;
  const Tile tile(warp, geometry, kernel.segments);
  if (warp.lane < kTileWords) {
    kernel.even_masks[tile.word(warp.lane)] = kernel.odd_masks[tile.word(warp.lane)] = 0;
  }
  if (!tile.can_fire()) return;

  const Span<const float> sound = tile.segment.sound;
  const std::int64_t first_sample =
      std::int64_t{tile.segment_index - tile.segment.sound_begin - 1} * geometry.segment_samples() +
      tile.first_frame * geometry.stride;
  const int phases = kernel.atoms.sources;
  const int count = divide_up(kTileFrames + geometry.reach, kQuadFrames) * phases;
  TileSum sum(warp, kernel.atoms, tile.group);
  for (int first = 0; first < count; first += kWarp) {
    const int quad = (first + warp.lane) / phases, phase = first + warp.lane - quad * phases;
    sum.add(first + warp.lane < count, phase, quad, [&] {
      return sample_quad(sound, first_sample + quad * kQuadFrames * geometry.stride + phase,
                         geometry.stride);
    });
  }

  float peak = 0;
#pragma unroll
  for (int nth = 0; nth < kTileWords; ++nth) {
    const Quad drive = sum.total(nth);
    store_once(kernel.drive[tile.quad(nth)], drive);
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      if (tile.can_fire(nth, frame)) peak = fmaxf(peak, fabsf(drive.at[frame]));
    }
  }
  peak = warp.largest(peak);
  if (warp.lane == 0) kernel.tiles[tile.index] = {peak, false};
  for (int group = warp.lane; group <= tile.group; group += kWarp) {
    // Floats that are not negative are ordered as their bits are.
    atomicMax(reinterpret_cast<int*>(&kernel.segment_peaks[tile.peak(group)]),
              __float_as_int(peak));
  }
}

// The potential of an uninhibited neuron, as a part of its drive: 1 - (1 - step)^iterations.
__device__ inline float charge(float step, int iterations) {
  double left = 1;
  for (double factor = 1.0 - step; iterations > 0; iterations /= 2, factor *= factor) {
    if (iterations % 2) left *= factor;
  }
  return static_cast<float>(1 - left);
}

__device__ inline float output(float potential, float threshold, Nonlinearity nonlinearity) {
  const float size = nonlinearity == Nonlinearity::nonnegative ? potential : fabsf(potential);
  const float shrink = nonlinearity == Nonlinearity::hard ? 0 : threshold;
  return size > threshold ? potential - copysignf(shrink, potential) : 0;
}

// Adds all the spikes that reach the tile.
__device__ __forceinline__ void add_spikes(const Warp& warp, const Geometry& geometry,
                                           const Tile& tile, const Activity& activity,
                                           TileSum& sum) {
  const int margin = divide_up(geometry.reach, kWordFrames), first = tile.time * kTileWords;
  for_each_active(warp, geometry, tile.segment, activity.masks, first - margin,
                  first + kTileWords + margin, [&](const ActiveQuad& active) {
                    sum.add(active.present, active.channel, active.quad - 2 * margin,
                            [&] { return load_once(activity.quads[active.index]); });
                  });
}

// One Euler step of du/dt = drive - u - inhibition for a lane's quad. Returns the change in u.
__device__ __forceinline__ Quad integrate(const Tile& tile, int nth, float step, const Quad& drive,
                                          const Quad& inhibition, Quad& potential) {
  Quad change = {};
#pragma unroll
  for (int frame = 0; frame < kQuadFrames; ++frame) {
    if (!tile.can_fire(nth, frame)) continue;
    float& u = potential.at[frame];
    const float slope = drive.at[frame] - u - inhibition.at[frame];
    change.at[frame] = step * slope;
    u = fmaf(step, slope, u);
  }
  return change;
}

// Stores a quad's potentials and their spikes. A neuron that may not fire must be at zero.
__device__ __forceinline__ void fire(const Tile& tile, int nth, const Quad& potential,
                                     float threshold, Nonlinearity nonlinearity,
                                     Span<Quad> potentials, const Activity& activity) {
  Quad fired;
#pragma unroll
  for (int frame = 0; frame < kQuadFrames; ++frame) {
    fired.at[frame] = output(potential.at[frame], threshold, nonlinearity);
  }
  store_once(potentials[tile.quad(nth)], potential);
  const bool active = count_nonzero(fired) > 0;
  if (active) store_once(activity.quads[tile.quad(nth)], fired);
  const unsigned mask = __ballot_sync(kAllLanes, active);
  if (tile.lane == 0) activity.masks[tile.word(nth)] = mask;
}

__device__ __forceinline__ void run(const Iterate& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.geometry;
  const Tile tile(warp, geometry, kernel.segments);
  sparse::Ramp ramp = kernel.ramps_before[tile.segment_index];
  ramp.threshold *= ramp.factor;
  if (tile.first_frame == 0 && tile.group == 0 && warp.lane == 0) {
    kernel.ramps_after[tile.segment_index] = ramp;
  }
  if (!tile.can_fire()) return;
  const TileState state = kernel.tiles[tile.index];
  const bool resting = !state.awake && tile.group > 0 && kernel.segment_peaks.size > 0;
  if (resting && sparse::stays_at_rest(ramp.threshold, kernel.segment_peaks[tile.peak(tile.group)]))
    return;

  TileSum inhibition(warp, kernel.inhibition, tile.group);
  add_spikes(warp, geometry, tile, kernel.before, inhibition);

  const float step = kernel.steps[tile.group * kGroupChannels + warp.lane % kGroupChannels];
  float charged = 0;
  if (!state.awake) {
    const bool quiet = inhibition.empty() && state.drive_peak * kernel.max_charge <= ramp.threshold;
    if (quiet && !resting) return;  // a rest ends for good, though the threshold may rise again
    __syncwarp();
    if (warp.lane == 0) kernel.tiles[tile.index].awake = true;
    charged = charge(step, kernel.iteration);
  }

  // All loads come before the first store, so that they are in flight together.
  Quad drive[kTileWords], potential[kTileWords] = {};
#pragma unroll
  for (int nth = 0; nth < kTileWords; ++nth) {
    drive[nth] = load_once(kernel.drive[tile.quad(nth)]);
    if (state.awake) potential[nth] = load_once(kernel.potential[tile.quad(nth)]);
  }
#pragma unroll
  for (int nth = 0; nth < kTileWords; ++nth) {
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      if (tile.can_fire(nth, frame)) potential[nth].at[frame] += charged * drive[nth].at[frame];
    }
    integrate(tile, nth, step, drive[nth], inhibition.total(nth), potential[nth]);
    fire(tile, nth, potential[nth], ramp.threshold, kernel.nonlinearity, kernel.potential,
         kernel.after);
  }
}

}  // namespace basilar::cuda
