// A tile's sum of filtered quads: the inner loop of both projection and inhibition.
//
// Loading a weight costs four times what multiplying by it does, and the LCA's spikes come in runs
// along time. So a lane keeps all 24 frames of its channel in registers, and uses each window of 28
// weights for the four frames of a quad. The halves of the warp take alternate quads.
#pragma once

#include "sparse/cuda/quads.cuh"

namespace basilar::cuda {

class TileSum {
 public:
  __device__ TileSum(const Warp& warp, const FilterBank& bank, int group)
      : warp_(warp),
        weights_(bank.weights),
        filters_(bank.filters.part(group * bank.sources, bank.sources)) {}

  // Each `present` lane offers load(), which starts `quad` quads after the tile does.
  template <class Load>
  __device__ __forceinline__ void add(bool present, int source, int quad, Load load) {
    Quad values = {};
    int window = 0;
    if (present) {
      const Filter filter = filters_[source];
      if (quad >= filter.first_quad && quad <= filter.last_quad) values = load();
      window = filter.origin - (quad + 1) * kGroupChannels;
    }
    const auto use = [&](const Quad& shared, int first) {
      accumulate(shared, first + warp_.lane % kGroupChannels);
    };
    if (share_nonzero(warp_, values, window, use)) empty_ = false;
  }

  // Adds load(source, quad) for every source and the quads in [begin, end). From one quad to the
  // next the window slides by one, so 96 products need two loads, both made a turn ahead. The
  // halves of the warp take alternate sources.
  template <class Load>
  __device__ __forceinline__ void add_all(int begin, int end, Load load) {
    constexpr int kRing = kWindowQuads + 1;
    empty_ = false;
#pragma unroll 1
    for (int source = warp_.lane / kGroupChannels; source < filters_.size; source += 2) {
      const Filter filter = filters_[source];
      const int last = min(filter.last_quad, end - 1);
      int quad = max(filter.first_quad, begin);
      if (quad > last) continue;
      const int origin = filter.origin + warp_.lane % kGroupChannels;
      Quad ring[kRing], next = load(source, quad);
#pragma unroll
      for (int i = 0; i < kWindowQuads; ++i)
        ring[i] = weights_[origin + (i - quad - 1) * kGroupChannels];
#pragma unroll 1
      while (quad <= last) {
#pragma unroll
        for (int turn = 0; turn < kRing; ++turn) {
          const Quad values = next;
          const int ahead = min(quad + 1, last);
          next = load(source, ahead);
          ring[kRing - 1 - turn] = weights_[origin - (ahead + 1) * kGroupChannels];
          multiply(values, ring, kRing - turn);
          if (++quad > last) break;
        }
      }
    }
  }

  __device__ bool empty() const { return empty_; }

  // This lane's quad of one of the tile's words. `word` must be known when compiling.
  __device__ __forceinline__ Quad total(int word) const {
    Quad quad = {};
    if (empty_) return quad;
    const bool upper = warp_.lane >= kGroupChannels;
#pragma unroll
    for (int frame = 0; frame < kQuadFrames; ++frame) {
      const float early = sums_[word * kWordFrames + frame];
      const float late = sums_[word * kWordFrames + kQuadFrames + frame];
      quad.at[frame] =
          (upper ? late : early) + __shfl_xor_sync(kAllLanes, upper ? early : late, kGroupChannels);
    }
    return quad;
  }

 private:
  __device__ __forceinline__ void accumulate(const Quad values, int first_weight) {
    const auto weights = weights_.part(first_weight, (kWindowQuads - 1) * kGroupChannels + 1);
    Quad window[kWindowQuads];
#pragma unroll
    for (int i = 0; i < kWindowQuads; ++i) window[i] = weights[i * kGroupChannels];
    multiply(values, window, 0);
  }

  // The window starts at `first` in the ring, which must be known when compiling.
  template <int Size>
  __device__ __forceinline__ void multiply(const Quad& values, const Quad (&ring)[Size],
                                           int first) {
#pragma unroll
    for (int frame = 0; frame < kTileFrames; ++frame) {
#pragma unroll
      for (int from = 0; from < kQuadFrames; ++from) {
        const int lag = frame - from + kQuadFrames;
        sums_[frame] +=
            values.at[from] * ring[(first + lag / kQuadFrames) % Size].at[lag % kQuadFrames];
      }
    }
  }

  const Warp& warp_;
  Span<const Quad> weights_;
  Span<const Filter> filters_;
  float sums_[kTileFrames] = {};
  bool empty_ = true;
};

}  // namespace basilar::cuda
