// A run of samples as a sum of atoms: the inner loop of decoding and of measuring the error.
#pragma once

#include "sparse/cuda/quads.cuh"

namespace basilar::cuda {

class RunSum {
 public:
  __device__ RunSum(const Warp& warp, const Atoms& atoms) : warp_(warp), atoms_(atoms) {}

  // Each `present` lane offers atoms of one channel, `stride` apart, the first of which starts
  // `start` samples after the run does.
  __device__ __forceinline__ void add(bool present, int channel, int start, int stride,
                                      const Quad& amplitudes) {
    const bool sounds = present && start < kRunSamples &&
                        start + (kQuadFrames - 1) * stride + atoms_.lengths[channel] > 0;
    const Warp::Place place = warp_.rank(sounds);
    if (sounds) {
      warp_.space.quads[place.index] = amplitudes;
      warp_.space.offsets[place.index] = start;
      warp_.space.channels[place.index] = channel;
    }
    __syncwarp();
    for (int i = 0; i < place.count; ++i) {
      accumulate(warp_.space.channels[i], warp_.space.offsets[i], stride, warp_.space.quads[i]);
    }
    __syncwarp();
  }

  // Calls visit(n, value) for this lane's samples.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
#pragma unroll
    for (int i = 0; i < kLaneSamples; ++i) visit(i * kWarp + warp_.lane, sums_[i]);
  }

 private:
  static constexpr int kLaneSamples = kRunSamples / kWarp;

  __device__ __forceinline__ void accumulate(int channel, int start, int stride,
                                             const Quad amplitudes) {
    const auto atom = atoms_.rows.part(channel * atoms_.length, atoms_.length);
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      if (amplitudes.at[frame] == 0) continue;
#pragma unroll
      for (int i = 0; i < kLaneSamples; ++i) {
        const int n = i * kWarp + warp_.lane - start - frame * stride;
        sums_[i] += amplitudes.at[frame] * (n >= 0 && n < atoms_.length ? atom[n] : 0);
      }
    }
  }

  const Warp& warp_;
  const Atoms& atoms_;
  float sums_[kLaneSamples] = {};
};

}  // namespace basilar::cuda
