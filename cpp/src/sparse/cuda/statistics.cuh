// What each segment holds, and the thresholds that follow from it.
#pragma once

#include "sparse/cuda/activity.cuh"
#include "sparse/cuda/kernels.h"
#include "sparse/cuda/synthesis.cuh"

namespace basilar::cuda {

__device__ inline Span<const float> samples_of(const Segment& segment, int index,
                                               const Geometry& geometry) {
  if (index == segment.sound_begin) return {};
  const std::int64_t size = geometry.segment_samples(),
                     first = (index - segment.sound_begin - 1) * size;
  return segment.sound.part(first, min(size, segment.sound.size - first));
}

__device__ __forceinline__ void run(const Survey& kernel, const Warp& warp) {
  const int index = static_cast<int>(warp.task);
  const Span<const float> samples = samples_of(kernel.segments[index], index, kernel.geometry);
  double energy = 0;
  for (int n = warp.lane; n < samples.size; n += kWarp) {
    const float x = samples[n];
    energy += fabsf(x) <= kernel.largest_sample ? x * x : NAN;
  }
  energy = warp.sum(energy);
  if (warp.lane == 0)
    kernel.statistics[index] = {static_cast<double>(samples.size), energy, energy, 0};
  const int groups = kernel.geometry.groups;
  for (int group = warp.lane; group < groups; group += kWarp)
    kernel.segment_peaks[index * groups + group] = 0;
}

__device__ __forceinline__ void run(const Measure& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.geometry;
  const int index = static_cast<int>(warp.task);
  const Segment segment = kernel.segments[index];
  const Span<const float> samples = samples_of(segment, index, geometry);
  const int segment_times = geometry.segment_frames / kWordFrames,
            first_time = index * segment_times;
  const int word_samples = kWordFrames * geometry.stride;
  const auto amplitudes = [&](const ActiveQuad& active) {
    return kernel.activity.quads[active.index];
  };

  int spikes = 0;
  for_each_active(warp, geometry, segment, kernel.activity.masks, first_time,
                  first_time + segment_times, [&](const ActiveQuad& active) {
                    if (active.present) spikes += count_nonzero(amplitudes(active));
                  });

  double error = 0;
  for (int first = 0; first < samples.size; first += kRunSamples) {
    const int begin = first / word_samples - divide_up(geometry.reach, kWordFrames);
    const int end = min(divide_up(first + kRunSamples, word_samples), segment_times);
    RunSum sum(warp, kernel.atoms);
    for_each_active(warp, geometry, segment, kernel.activity.masks, first_time + begin,
                    first_time + end, [&](const ActiveQuad& active) {
                      const int frame = begin * kWordFrames + active.quad * kQuadFrames;
                      sum.add(active.present, active.channel, frame * geometry.stride - first,
                              geometry.stride, amplitudes(active));
                    });
    sum.for_each([&](int n, float decoded) {
      const float residual = first + n < samples.size ? samples[first + n] - decoded : 0;
      error += residual * residual;
    });
  }
  error = warp.sum(error);
  spikes = warp.sum(spikes);
  if (warp.lane != 0) return;
  kernel.statistics[index].error = error;
  kernel.statistics[index].spikes = spikes;
}

__device__ __forceinline__ void run(const Control& kernel, const Warp& warp) {
  const int index = static_cast<int>(warp.task) * kWarp + warp.lane;
  if (index >= kernel.segments.size) return;
  const sparse::Controller& controller = kernel.controller;
  const int begin = kernel.segments[index].sound_begin, end = kernel.segments[index].sound_end;
  const sparse::Level level = kernel.levels[index];
  sparse::Ramp ramp = {};
  if (kernel.first_interval) {
    float peak = 0;
    const int last = min(end - 1, index + controller.window);
    for (int near = max(begin, index - controller.window); near <= last; ++near) {
      peak = fmaxf(peak, kernel.segment_peaks[near * kernel.groups]);
    }
    ramp.threshold = sparse::first_threshold(controller, peak, level);
  } else {
    ramp = kernel.ramps[index];
  }
  sparse::Statistics window;
  if (sparse::uses_feedback(controller)) {
    const auto statistics = kernel.statistics.part(begin, end - begin);
    window = sparse::window_statistics(controller, index - begin, statistics.size,
                                       [&](std::int64_t near) { return statistics[near]; });
  }
  kernel.ramps[index] = sparse::control(controller, kernel.interval, ramp, level, window);
}

}  // namespace basilar::cuda
