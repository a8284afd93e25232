// A warp's Fourier transform, and overlap-save with it.
#pragma once

#include "sparse/cuda/learning/fourier_kernels.h"
#include "sparse/cuda/quads.cuh"

namespace basilar::cuda {

// Lane l holds quads l, l + 32, ... of the signal, so of the ten radix-2 intervals the first three
// and the last two are within a lane, and five are shuffles. The inverse undoes them one by one.
class WarpTransform {
 public:
  static constexpr int kLaneQuads = kSegmentQuads / kWarp;

  __device__ WarpTransform(const Warp& warp, Twiddles twiddles)
      : lane_(warp.lane), twiddles_(twiddles) {}

  // visit(quad, values) may read or set that quad of the real parts, or of the imaginary ones.
  template <float Complex::* Part, class Visit>
  __device__ __forceinline__ void for_each_quad(Visit visit) {
#pragma unroll
    for (int i = 0; i < kLaneQuads; ++i) {
      Complex* own = points_ + i * kQuadFrames;
      Quad values = {{own[0].*Part, own[1].*Part, own[2].*Part, own[3].*Part}};
      visit(i * kWarp + lane_, values);
#pragma unroll
      for (int frame = 0; frame < kQuadFrames; ++frame) own[frame].*Part = values.at[frame];
    }
  }

  __device__ __forceinline__ void to_spectrum(Span<Quad> spectra, std::int64_t index) {
    within_lanes<false, 512, 256, 128>();
#pragma unroll 1
    for (int span = 64; span >= 4; span /= 2) across_lanes<false>(span);
    within_lanes<false, 2, 1>();
    const auto spectrum = spectra.part(index * kSpectrumQuads, kSpectrumQuads);
#pragma unroll
    for (int row = 0; row < kSpectrumRows; ++row) {
      const Complex a = points_[2 * row], b = points_[2 * row + 1];
      store_once(spectrum[row * kWarp + lane_], {{a.re, a.im, b.re, b.im}});
    }
  }

  // Gives kPoints times the signal.
  __device__ __forceinline__ void from_spectrum(Span<const Quad> spectra, std::int64_t index) {
    const auto spectrum = spectra.part(index * kSpectrumQuads, kSpectrumQuads);
#pragma unroll
    for (int row = 0; row < kSpectrumRows; ++row) {
      const Quad both = load_once(spectrum[row * kWarp + lane_]);
      points_[2 * row] = {both.at[0], both.at[1]};
      points_[2 * row + 1] = {both.at[2], both.at[3]};
    }
    within_lanes<true, 1, 2>();
#pragma unroll 1
    for (int span = 4; span <= 64; span *= 2) across_lanes<true>(span);
    within_lanes<true, 128, 256, 512>();
  }

 private:
  static constexpr int kLanePoints = kPoints / kWarp;

  template <bool Inverse>
  __device__ static Complex turn(Complex x, Complex twiddle) {
    if (Inverse) twiddle.im = -twiddle.im;
    return {x.re * twiddle.re - x.im * twiddle.im, x.re * twiddle.im + x.im * twiddle.re};
  }

  template <bool Inverse, int Distance, int... Later>
  __device__ __forceinline__ void within_lanes() {
    constexpr int kApart = Distance < kQuadFrames ? Distance : Distance / kWarp;
#pragma unroll
    for (int first = 0; first < kApart; ++first) {
      const int n = Distance < kQuadFrames
                        ? first
                        : (first / kQuadFrames * kWarp + lane_) * kQuadFrames + first % kQuadFrames;
      const Complex twiddle = twiddles_[Distance + n];
#pragma unroll
      for (int i = first; i < kLanePoints; i += 2 * kApart) {
        const Complex a = points_[i],
                      b = Inverse ? turn<true>(points_[i + kApart], twiddle) : points_[i + kApart];
        const Complex difference = {a.re - b.re, a.im - b.im};
        points_[i] = {a.re + b.re, a.im + b.im};
        points_[i + kApart] = Inverse ? difference : turn<false>(difference, twiddle);
      }
    }
    if constexpr (sizeof...(Later) > 0) within_lanes<Inverse, Later...>();
  }

  template <bool Inverse>
  __device__ __forceinline__ void across_lanes(int span) {
    const int flip = span / kQuadFrames;
    const bool upper = lane_ & flip;
    const float sign = upper ? -1.f : 1.f;
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      const Complex twiddle =
          twiddles_[upper ? span + (lane_ & (flip - 1)) * kQuadFrames + frame : 0];
#pragma unroll
      for (int i = frame; i < kLanePoints; i += kQuadFrames) {
        const Complex own = Inverse ? turn<true>(points_[i], twiddle) : points_[i];
        const Complex both = {__shfl_xor_sync(kAllLanes, own.re, flip) + sign * own.re,
                              __shfl_xor_sync(kAllLanes, own.im, flip) + sign * own.im};
        points_[i] = Inverse ? both : turn<false>(both, twiddle);
      }
    }
  }

  const int lane_;
  const Twiddles twiddles_;
  Complex points_[kLanePoints] = {};
};

__device__ __forceinline__ void run(const TransformFilters& kernel, const Warp& warp) {
  const FilterBank& bank = kernel.inhibition;
  const int source = static_cast<int>(warp.task / bank.sources),
            channel = static_cast<int>(warp.task % bank.sources);
  const Filter filter = bank.filters[channel / kGroupChannels * bank.sources + source];
  WarpTransform transform(warp, kernel.twiddles);
  transform.for_each_quad<&Complex::re>([&](int quad, Quad& weights) {
    if (quad >= kSegmentQuads / 2) quad -= kSegmentQuads;
    const bool stored = filter.first_quad <= filter.last_quad && quad >= -1 - filter.last_quad &&
                        quad < kTileQuads - filter.first_quad;
    if (stored)
      weights = bank.weights[filter.origin + quad * kGroupChannels + channel % kGroupChannels];
#pragma unroll
    for (float& weight : weights.at) weight /= kPoints;
  });
  transform.to_spectrum(kernel.spectra, warp.task);
}

template <bool Inverse>
__device__ __forceinline__ void run(const TransformNeurons<Inverse>& kernel, const Warp& warp) {
  const Clips& clips = kernel.clips;
  const Segments& segments = kernel.segments;
  const int pair = static_cast<int>(warp.task / clips.channels),
            channel = static_cast<int>(warp.task % clips.channels);
  const int origin =
      pair / segments.pairs() * clips.segments_each * clips.geometry.segment_quads() +
      segments.first_quad;
  int first = pair % segments.pairs() * 2 * segments.hop() - segments.margin;
  const auto move = [&](int quad, Quad& values) {
    if (first + quad < 0 || first + quad >= segments.quads) return;
    Quad& neurons = kernel.neurons[clips.geometry.quad_index(origin + first + quad, channel)];
    if (!Inverse) values = neurons;
    if (Inverse && quad >= segments.margin && quad < kSegmentQuads - segments.margin)
      store_once(neurons, values);
  };

  WarpTransform transform(warp, kernel.twiddles);
  if (Inverse) transform.from_spectrum(kernel.spectra, warp.task);
  transform.for_each_quad<&Complex::re>(move);
  first += segments.hop();
  transform.for_each_quad<&Complex::im>(move);
  if (!Inverse) transform.to_spectrum(kernel.spectra, warp.task);
}

__device__ __forceinline__ void run(const MixSpectra& kernel, const Warp& warp) {
  constexpr int kBlock = MixSpectra::kBlock;
  // Warps that run side by side read the same inputs, and then the same filters.
  const int channels = kernel.channels, across = divide_up(channels, kBlock);
  const int blocks = across * divide_up(kernel.pairs, kBlock),
            block = static_cast<int>(warp.task % blocks);
  const int first_pair = block / across * kBlock, first_channel = block % across * kBlock;
  const int place = static_cast<int>(warp.task / blocks) * kWarp + warp.lane;
  const auto index = [&](int outer, int channel) {
    return (std::int64_t{outer} * channels + channel) * kSpectrumQuads + place;
  };

  Quad sums[kBlock][kBlock] = {};
#pragma unroll 1
  for (int source = 0; source < channels; ++source) {
    Quad inputs[kBlock];
#pragma unroll
    for (int i = 0; i < kBlock; ++i)
      inputs[i] = kernel.inputs[index(min(first_pair + i, kernel.pairs - 1), source)];
#pragma unroll
    for (int j = 0; j < kBlock; ++j) {
      const Quad filter = kernel.filters[index(source, min(first_channel + j, channels - 1))];
#pragma unroll
      for (int i = 0; i < kBlock; ++i) {
#pragma unroll
        for (int re = 0, im = 1; re < kQuadFrames; re += 2, im += 2) {
          float* sum = sums[i][j].at;
          sum[re] = sum[re] + inputs[i].at[re] * filter.at[re] - inputs[i].at[im] * filter.at[im];
          sum[im] = sum[im] + inputs[i].at[re] * filter.at[im] + inputs[i].at[im] * filter.at[re];
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kBlock; ++i) {
#pragma unroll
    for (int j = 0; j < kBlock; ++j) {
      if (first_pair + i < kernel.pairs && first_channel + j < channels) {
        store_once(kernel.outputs[index(first_pair + i, first_channel + j)], sums[i][j]);
      }
    }
  }
}

}  // namespace basilar::cuda
