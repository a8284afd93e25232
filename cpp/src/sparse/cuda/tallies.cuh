// What each cell holds, and the thresholds that follow from it.
#pragma once

#include "sparse/cuda/activity.cuh"
#include "sparse/cuda/kernels.h"
#include "sparse/cuda/synthesis.cuh"

namespace basilar::cuda {

__device__ inline Span<const float> samples_of(const Cell& cell, int index,
                                               const Geometry& geometry) {
  if (index == cell.sound_begin) return {};
  const std::int64_t size = geometry.cell_samples(), first = (index - cell.sound_begin - 1) * size;
  return cell.sound.part(first, min(size, cell.sound.size - first));
}

__device__ __forceinline__ void run(const Survey& kernel, const Warp& warp) {
  const int index = static_cast<int>(warp.task);
  const Span<const float> samples = samples_of(kernel.cells[index], index, kernel.geometry);
  double energy = 0;
  for (int n = warp.lane; n < samples.size; n += kWarp) {
    const float x = samples[n];
    energy += fabsf(x) <= kernel.largest_sample ? x * x : NAN;
  }
  energy = warp.sum(energy);
  if (warp.lane == 0)
    kernel.tallies[index] = {static_cast<double>(samples.size), energy, energy, 0};
  const int groups = kernel.geometry.groups;
  for (int group = warp.lane; group < groups; group += kWarp)
    kernel.cell_peaks[index * groups + group] = 0;
}

__device__ __forceinline__ void run(const Measure& kernel, const Warp& warp) {
  const Geometry& geometry = kernel.geometry;
  const int index = static_cast<int>(warp.task);
  const Cell cell = kernel.cells[index];
  const Span<const float> samples = samples_of(cell, index, geometry);
  const int cell_times = geometry.cell_frames / kWordFrames, first_time = index * cell_times;
  const int word_samples = kWordFrames * geometry.stride;
  const auto amplitudes = [&](const ActiveQuad& active) {
    return kernel.activity.quads[active.index];
  };

  int spikes = 0;
  for_each_active(warp, geometry, cell, kernel.activity.masks, first_time, first_time + cell_times,
                  [&](const ActiveQuad& active) {
                    if (active.present) spikes += count_nonzero(amplitudes(active));
                  });

  double error = 0;
  for (int first = 0; first < samples.size; first += kRunSamples) {
    const int begin = first / word_samples - divide_up(geometry.reach, kWordFrames);
    const int end = min(divide_up(first + kRunSamples, word_samples), cell_times);
    RunSum sum(warp, kernel.atoms);
    for_each_active(warp, geometry, cell, kernel.activity.masks, first_time + begin,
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
  kernel.tallies[index].error = error;
  kernel.tallies[index].spikes = spikes;
}

__device__ __forceinline__ void run(const Steer& kernel, const Warp& warp) {
  const int index = static_cast<int>(warp.task) * kWarp + warp.lane;
  if (index >= kernel.cells.size) return;
  const lca::Steering& steering = kernel.steering;
  const int begin = kernel.cells[index].sound_begin, end = kernel.cells[index].sound_end;
  const lca::Level level = kernel.levels[index];
  lca::Ramp ramp = {};
  if (kernel.first_stage) {
    float peak = 0;
    const int last = min(end - 1, index + steering.window);
    for (int near = max(begin, index - steering.window); near <= last; ++near) {
      peak = fmaxf(peak, kernel.cell_peaks[near * kernel.groups]);
    }
    ramp.threshold = lca::first_threshold(steering, peak, level);
  } else {
    ramp = kernel.ramps[index];
  }
  lca::Tally window;
  if (lca::needs_tallies(steering)) {
    const auto tallies = kernel.tallies.part(begin, end - begin);
    window = lca::window_tally(steering, index - begin, tallies.size,
                               [&](std::int64_t near) { return tallies[near]; });
  }
  kernel.ramps[index] = lca::steer(steering, kernel.stage, ramp, level, window);
}

}  // namespace basilar::cuda
