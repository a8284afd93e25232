// The backward pass through the iterations, and on to the sounds and the atoms.
#pragma once

#include "sparse/cuda/learning/network.cuh"
#include "sparse/cuda/synthesis.cuh"

namespace basilar::cuda {

__device__ __forceinline__ bool live_nearby(const ClipTile& tile, Span<const int> live) {
  if (live.size == 0) return false;
  const Geometry& geometry = tile.clips.geometry;
  const int margin = divide_up(geometry.reach, kTileFrames);
  const int begin = max(tile.time - margin, tile.segment.sound_begin * geometry.segment_tiles());
  const int end = min(tile.time + margin + 1, tile.segment.sound_end * geometry.segment_tiles());
  int found = 0;
  for (int i = begin * tile.groups + tile.lane; i < end * tile.groups; i += kWarp) found |= live[i];
  return __any_sync(kAllLanes, found != 0);
}

// The loss adds Ga - p + u - a at the potential, which is minus its next change over the step.
// Spikes a enter their own loss as weight (aᵀGa / 2 - aᵀp), and the next potential as -step Ga.
__device__ __forceinline__ void run(const StepBack& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.clips.geometry;
  const ClipTile tile(warp, kernel.clips);
  if (!tile.can_fire()) return;
  TileSum inhibition(warp, kernel.inhibition, tile.group);
  if (!kernel.convolved && live_nearby(tile, kernel.later.live)) {
    const int own = tile.time * kTileQuads;
    inhibition.add_all(tile.segment.sound_begin * geometry.segment_quads() - own,
                       tile.segment.sound_end * geometry.segment_quads() - own,
                       [&](int source, int quad) {
                         return kernel.later.quads[geometry.quad_index(own + quad, source)];
                       });
  }

  const float weight = kernel.grad_losses[tile.clip];
  int live = 0;
#pragma unroll
  for (int nth = 0; nth < kTileWords; ++nth) {
    const int index = tile.quad(nth);
    const Quad later = kernel.later.quads.size > 0 ? kernel.later.quads[index] : Quad{};
    Quad tape = load_once(kernel.tape[index]), grad_drive = load_once(kernel.grad_drive[index]);
    const Quad spikes = tile.spikes(kernel.activity, nth);
    const Quad above = tile.read(kernel.grad_coefficients, nth);
    const Quad inhibited =
        kernel.convolved ? load_once(kernel.earlier.quads[index]) : inhibition.total(nth);
    Quad adjoint;
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      const float carried =
          later.at[frame] + kernel.step * (above.at[frame] - later.at[frame] - inhibited.at[frame]);
      adjoint.at[frame] = tile.can_fire(nth, frame) ? carried - weight * tape.at[frame] : 0;
      grad_drive.at[frame] += adjoint.at[frame] - weight * spikes.at[frame];
      tape.at[frame] = later.at[frame] - weight / 2 * spikes.at[frame];
    }
    live += count_nonzero(adjoint);
    store_once(kernel.earlier.quads[index], adjoint);
    store_once(kernel.grad_drive[index], grad_drive);
    store_once(kernel.tape[index], tape);
  }
  live = __any_sync(kAllLanes, live > 0);
  if (warp.lane == 0) kernel.earlier.live[tile.index] = live;
}

// Adds the atoms of amplitudes(channel, quad), where quad 0 starts `origin` samples before the run.
template <class Amplitudes>
__device__ __forceinline__ void synthesize(const Warp& warp, const Atoms& atoms, int stride,
                                           std::int64_t origin, Amplitudes amplitudes,
                                           RunSum& sum) {
  const int channels = static_cast<int>(atoms.lengths.size), hop = kQuadFrames * stride;
  const int begin = static_cast<int>(max(origin - atoms.length + 1, std::int64_t{0}) / hop);
  const int count = (static_cast<int>(divide_up(origin + kRunSamples, hop)) - begin) * channels;
  for (int first = 0; first < count; first += kWarp) {
    const int item = min(first + warp.lane, count - 1);
    const int quad = begin + item / channels, channel = item % channels;
    const Quad values = amplitudes(channel, quad);
    sum.add(first + warp.lane < count && count_nonzero(values) > 0, channel,
            static_cast<int>(std::int64_t{quad} * hop - origin), stride, values);
  }
}

__device__ __forceinline__ void run(const ToSounds& kernel, const Warp& warp) {
  const Clips& clips = kernel.clips;
  const Geometry& geometry = clips.geometry;
  const std::int64_t samples = kernel.grad_sounds.size / kernel.grad_losses.size;
  const std::int64_t runs = divide_up(samples, kRunSamples), first = warp.task % runs * kRunSamples;
  const int clip = static_cast<int>(warp.task / runs),
            quads = clips.segments_each * geometry.segment_quads();
  RunSum sum(warp, kernel.atoms);
  const auto amplitudes = [&](int channel, int quad) {
    return quad < quads ? kernel.grad_drive[geometry.quad_index(clip * quads + quad, channel)]
                        : Quad{};
  };
  synthesize(warp, kernel.atoms, geometry.stride, geometry.segment_samples() + first, amplitudes,
             sum);
  const Span<const float> sound = clips.segments[clip * clips.segments_each].sound;
  const float weight = kernel.grad_losses[clip] * kernel.iterations;
  sum.for_each([&](int n, float through_drive) {
    if (first + n >= samples) return;
    kernel.grad_sounds[clip * samples + first + n] = weight * sound[first + n] + through_drive;
  });
}

// An atom is both factors of DᵀD, so its gradient is a sum of the atoms that it overlaps.
__device__ __forceinline__ void run(const ToAtoms& kernel, const Warp& warp) {
  const int length = kernel.atoms.length, runs = divide_up(length, kRunSamples);
  const int channel = static_cast<int>(warp.task / runs),
            first = static_cast<int>(warp.task % runs) * kRunSamples;
  const int stride = kernel.geometry.stride, reach = kernel.geometry.reach;
  const Lags& lags = kernel.spike_lags;
  const auto amplitudes = [&](int other, int quad) {
    Quad values = {};
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      const int lag = quad * kQuadFrames + frame - reach;
      if (lag > reach) continue;
      values.at[frame] =
          static_cast<float>(kernel.spike_correlation[lags.index(channel, lag, other)] +
                             kernel.spike_correlation[lags.index(other, -lag, channel)]);
    }
    return values;
  };
  RunSum sum(warp, kernel.atoms);
  synthesize(warp, kernel.atoms, stride, reach * stride + first, amplitudes, sum);
  sum.for_each([&](int offset, float overlap) {
    const int n = first + offset;
    if (n >= length) return;
    const double drive =
        kernel.sample_correlation[kernel.sample_lags.index(n % stride, -n / stride, channel)];
    kernel.grad_atoms[channel * length + n] = static_cast<float>(drive - overlap);
  });
}

}  // namespace basilar::cuda
