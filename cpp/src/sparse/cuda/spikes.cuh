// From the neurons to lists of spikes, and from such lists to sound.
#pragma once

#include "sparse/cuda/kernels.h"
#include "sparse/cuda/synthesis.cuh"

namespace basilar::cuda {

__device__ __forceinline__ void run(const Compact& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.geometry;
  const SegmentSpikes list = kernel.lists[warp.task];
  const int lanes = geometry.groups * kGroupChannels;
  std::int64_t next = list.first_spike;
  for (int neuron = warp.lane; neuron < geometry.segment_frames * lanes; neuron += kWarp) {
    const int frame = neuron / lanes, channel = neuron - frame * lanes;
    const int word = list.segment * geometry.segment_words() +
                     frame / kWordFrames * geometry.groups + channel / kGroupChannels;
    const int bit = frame % kWordFrames / kQuadFrames * kGroupChannels + channel % kGroupChannels;
    const float amplitude = kernel.activity.masks[word] >> bit & 1
                                ? kernel.activity.quads[word * kWarp + bit].at[frame % kQuadFrames]
                                : 0;
    const Warp::Place place = warp.rank(amplitude != 0);
    if (amplitude != 0) {
      kernel.channel[next + place.index] = channel;
      kernel.sample[next + place.index] = list.first_sample + frame * geometry.stride;
      kernel.amplitude[next + place.index] = amplitude;
    }
    next += place.count;
  }
}

// The first index in [begin, end) of a value over `limit`, or `end`. The values must rise.
__device__ inline std::int64_t first_over(Span<const std::int64_t> values, std::int64_t begin,
                                          std::int64_t end, std::int64_t limit) {
  while (begin < end) {
    const std::int64_t middle = begin + (end - begin) / 2;
    if (values[middle] > limit) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

__device__ __forceinline__ void run(const CheckSpikes& kernel, const Warp& warp) {
  const SpikeBatch& spikes = kernel.spikes;
  const std::int64_t i = warp.task * kWarp + warp.lane;
  if (i >= spikes.sample.size) return;
  int fault = CheckSpikes::none;
  if (!(fabsf(spikes.amplitude[i]) <= 1e30f)) fault = CheckSpikes::bad_amplitude;
  if (spikes.channel[i] < 0 || spikes.channel[i] >= kernel.channels) {
    fault = CheckSpikes::bad_channel;
  }
  if (i > 0 && spikes.sample[i] < spikes.sample[i - 1]) {
    const std::int64_t next_clip = first_over(spikes.clip_starts, 0, spikes.clip_starts.size, i);
    if (spikes.clip_starts[next_clip - 1] != i) fault = CheckSpikes::bad_order;
  }
  if (fault != CheckSpikes::none) atomicMax(&kernel.faults[0], fault);
}

__device__ __forceinline__ void run(const Decode& kernel, const Warp& warp) {
  const SpikeBatch& spikes = kernel.spikes;
  const std::int64_t runs = divide_up(kernel.row_samples, kRunSamples), clip = warp.task / runs;
  const std::int64_t first = (warp.task - clip * runs) * kRunSamples;
  const std::int64_t start = kernel.first_sample + first, clip_end = spikes.clip_starts[clip + 1];
  const std::int64_t begin =
      first_over(spikes.sample, spikes.clip_starts[clip], clip_end, start - kernel.atoms.length);
  const std::int64_t end = first_over(spikes.sample, begin, clip_end, start + kRunSamples - 1);

  RunSum sum(warp, kernel.atoms);
  for (std::int64_t next = begin; next < end; next += kWarp) {
    const std::int64_t i = min(next + warp.lane, end - 1);
    sum.add(next + warp.lane < end, spikes.channel[i], static_cast<int>(spikes.sample[i] - start),
            0, {{spikes.amplitude[i], 0, 0, 0}});
  }
  const auto row = kernel.sounds.part(clip * kernel.row_samples, kernel.row_samples);
  const std::int64_t samples = kernel.clip_samples[clip];
  sum.for_each([&](int n, float decoded) {
    if (first + n < row.size) row[first + n] = first + n < samples ? decoded : 0;
  });
}

}  // namespace basilar::cuda
