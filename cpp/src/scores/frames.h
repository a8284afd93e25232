// The ear's output, reduced to frames as it is made, so that it never leaves the cache.
#pragma once

#include <optional>

#include "runtime/parallel.h"
#include "runtime/random.h"
#include "scores/buffers.h"
#include "scores/windows.h"

namespace basilar::kates {

// Two values for each window and band, each kept as [group][frame][kLanes].
class Frames {
 public:
  Frames(const Windows& its_windows, int samples);

  std::ptrdiff_t pitch() const { return padded(count); }
  float* at(int part, int group, int frame) const {
    return values_.data() + ((part * kGroups + group) * pitch() + frame) * kLanes;
  }

  const Windows& windows;
  const int count;

 private:
  Scratch values_;
};

// The parts of smoothed envelopes, and those of tiles.
enum { kReference = 0, kProcessed = 1, kTileLevel = 0, kTileCorrelation = 1 };

struct FrameRequest {
  std::vector<const Frames*> envelopes;
  const Frames* tiles = nullptr;
  std::optional<std::uint64_t> noise_key = {};
};

inline constexpr int kChunk = 1536;
inline constexpr std::size_t kFramingFloats = 4 * (kTileSamples + kChunk) * kLanes;

// Runs the hair cells of one group, for the reference and for the processed sound.
void make_frames(HairCells (&cells)[2], int samples, int group, const FrameRequest& request,
                 float* scratch, Worker& worker);

}  // namespace basilar::kates
