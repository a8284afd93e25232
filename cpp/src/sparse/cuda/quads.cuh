// How a warp loads quads, and shares them among its lanes.
#pragma once

#include "runtime/cuda/warp.cuh"
#include "sparse/cuda/layout.h"

namespace basilar::cuda {

// One warp's shared memory.
struct WarpSpace {
  LaneArray<Quad> quads;
  LaneArray<int> offsets;
  LaneArray<int> channels;
  LaneArray<unsigned> masks;
  LaneArray<int> bits_before;
};
using Warp = BasicWarp<WarpSpace>;

__device__ inline int count_nonzero(const Quad& quad) {
  return (quad.at[0] != 0) + (quad.at[1] != 0) + (quad.at[2] != 0) + (quad.at[3] != 0);
}

// Each lane offers a quad and an offset. The halves of the warp call use(quad, offset) for
// alternate ones of those that are not zero. Returns whether there were any.
template <class Use>
__device__ __forceinline__ bool share_nonzero(const Warp& warp, const Quad& values, int offset,
                                              Use use) {
  const bool counts = count_nonzero(values) > 0;
  const Warp::Place place = warp.rank(counts);
  if (place.count == 0) return false;
  if (counts) {
    warp.space.quads[place.index] = values;
    warp.space.offsets[place.index] = offset;
  }
  __syncwarp();
#pragma unroll 1
  for (int i = warp.lane / kGroupChannels; i < place.count; i += 2)
    use(warp.space.quads[i], warp.space.offsets[i]);
  __syncwarp();
  return true;
}

// Data that pass through once bypass the first-level cache, to leave it to the filters.
__device__ inline Quad load_once(const Quad& quad) {
  const float4 value = __ldcg(reinterpret_cast<const float4*>(&quad));
  return {{value.x, value.y, value.z, value.w}};
}

__device__ inline void store_once(Quad& target, const Quad& quad) {
  __stcg(reinterpret_cast<float4*>(&target),
         float4{quad.at[0], quad.at[1], quad.at[2], quad.at[3]});
}

}  // namespace basilar::cuda
