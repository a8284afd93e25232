// How neurons and tables lie in device memory.
//
// A quad is four consecutive frames of one channel. A word is two quads in time by a group of 16
// channels: one quad for each lane of a warp, and one bit of a 32-bit mask. A tile is three words
// in time, and is the work of one warp. Words are in order of time, then group.
#pragma once

#include <cstdint>

#include "runtime/cuda/span.h"

namespace basilar::cuda {

inline constexpr int kGroupChannels = 16;
inline constexpr int kQuadFrames = 4;
inline constexpr int kWordFrames = 8;
inline constexpr int kTileWords = 3;
inline constexpr int kTileFrames = kTileWords * kWordFrames;
inline constexpr int kTileQuads = kTileFrames / kQuadFrames;
// The lags from the frames of a quad to those of a tile span this many quads of a filter.
inline constexpr int kWindowQuads = kTileQuads + 1;
// A warp synthesises this many samples at a time.
inline constexpr int kRunSamples = 8 * kWarp;

struct alignas(16) Quad {
  float at[kQuadFrames];
};

// Weights from one source onto one group, as [quad of lags][channel]. Lags 4k to 4k + 3 start at
// origin + 16k. A source quad that is q quads after a tile's first reaches the tile if q is in
// [first_quad, last_quad], and all of its window is then stored.
struct alignas(16) Filter {
  int origin;
  int first_quad;
  int last_quad;
};

struct FilterBank {
  Span<const Quad> weights;
  Span<const Filter> filters;  // [group][source]
  int sources;
};

struct Atoms {
  Span<const float> rows;   // [channel][length]
  Span<const int> lengths;  // without the tail of zeros
  int length;
};

// As sparse::Grid. The segments of all the sounds that are solved together lie end to end.
struct Geometry {
  int groups;
  int stride;
  int reach;  // the largest lag, in frames, at which atoms overlap
  int segment_frames;

  __host__ __device__ int segment_samples() const { return segment_frames * stride; }
  __host__ __device__ int segment_tiles() const { return segment_frames / kTileFrames; }
  __host__ __device__ int segment_words() const { return segment_frames / kWordFrames * groups; }
  __host__ __device__ int segment_quads() const { return segment_frames / kQuadFrames; }  // in time

  // Where a channel's quad lies, `time` quads after the start of the first segment.
  __device__ int quad_index(unsigned time, unsigned channel) const {
    return (time / 2 * groups + channel / kGroupChannels) * kWarp + time % 2 * kGroupChannels +
           channel % kGroupChannels;
  }
};

struct Segment {
  Span<const float> sound;
  int sound_begin;  // the sound's segments; the first is the padding before it
  int sound_end;
  int frame_begin;  // those of this segment that may fire
  int frame_end;
  std::int64_t place;  // among the segments of the whole sound, of which this may be an excerpt
};

// The neurons' outputs. A quad is valid only if its bit is set, and is zero otherwise.
struct Activity {
  Span<unsigned> masks;
  Span<Quad> quads;
};

struct TileState {
  float drive_peak;
  int awake;  // until a spike is near, the potential follows from the drive and is not stored
};

}  // namespace basilar::cuda
