// Finds the quads that hold spikes.
#pragma once

#include "sparse/cuda/quads.cuh"

namespace basilar::cuda {

struct ActiveQuad {
  bool present;  // false in the lanes that are left over
  int index;     // in Activity::quads
  int channel;
  int quad;  // in time, from the start of the range asked for
};

// Of the set bits of `mask`, the one that has `rank` others below it.
__device__ inline int nth_bit(unsigned mask, int rank) {
  int bit = 0;
#pragma unroll
  for (int width = kWarp / 2; width > 0; width /= 2) {
    const int below = __popc((mask >> bit) & ((1u << width) - 1));
    if (rank >= below) rank -= below, bit += width;
  }
  return bit;
}

// Calls visit(ActiveQuad) in all lanes for each 32 active quads among the words that lie from
// `begin` to `end` in time, as far as they are in the sound of `segment`. Which lane gets which
// quad depends only on the masks in that range, so a sum does not depend on where its sound lies.
template <class Visit>
__device__ __forceinline__ void for_each_active(const Warp& warp, const Geometry& geometry,
                                                const Segment& segment, Span<const unsigned> masks,
                                                int begin, int end, Visit visit) {
  const int groups = geometry.groups, first_word = begin * groups;
  const int lowest = segment.sound_begin * geometry.segment_words();
  const int limit = min(end * groups, segment.sound_end * geometry.segment_words());
  for (int base = first_word; base < limit; base += kWarp) {
    const int own = base + warp.lane;
    const unsigned mask = own >= lowest && own < limit ? masks[own] : 0;
    if (!__any_sync(kAllLanes, mask != 0)) continue;
    const int through = warp.running_sum(__popc(mask));
    const int total = __shfl_sync(kAllLanes, through, kWarp - 1);
    warp.space.masks[warp.lane] = mask;
    warp.space.bits_before[warp.lane] = through - __popc(mask);
    __syncwarp();
    for (int first = 0; first < total; first += kWarp) {
      const int rank = min(first + warp.lane, total - 1);
      int slot = 0;
#pragma unroll
      for (int width = kWarp / 2; width > 0; width /= 2) {
        if (warp.space.bits_before[slot + width] <= rank) slot += width;
      }
      const int bit = nth_bit(warp.space.masks[slot], rank - warp.space.bits_before[slot]);
      const int word = base + slot - first_word, time = groups == 1 ? word : word / groups;
      visit(ActiveQuad{first + warp.lane < total, (base + slot) * kWarp + bit,
                       (word - time * groups) * kGroupChannels + bit % kGroupChannels,
                       2 * time + bit / kGroupChannels});
    }
    __syncwarp();
  }
}

}  // namespace basilar::cuda
