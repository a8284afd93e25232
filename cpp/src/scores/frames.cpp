#include "scores/frames.h"

#include <cmath>

#include "scores/design.h"

namespace basilar::kates {

Frames::Frames(const Windows& its_windows, int samples)
    : windows(its_windows), count(windows.count(samples)), values_(2 * kBands * pitch()) {
  for (int part = 0; part < 2; ++part) {
    for (int group = 0; group < kGroups; ++group) {
      std::fill(at(part, group, count), at(part, group + 1, 0), 0.f);
    }
  }
}

void make_frames(HairCells (&cells)[2], int samples, int group, const FrameRequest& request,
                 float* scratch, Worker& worker) {
  const auto run_cells = BASILAR_SELECT(adapt);
  const auto run_window = BASILAR_SELECT(smooth);
  const auto run_tile = BASILAR_SELECT(compare_tile);
  const auto noise = static_cast<float>(std::pow(10, (-10 - kLevelOfOnePascal) / 20));

  // The two envelopes and the two motions: a chunk, after as much of the last as a window needs.
  const int signals = request.tiles ? 4 : 2;
  const int history = (request.tiles ? kTileSamples : Windows::haspi().length()) * kLanes;
  float* chunks[4];
  for (int k = 0; k < 4; ++k) {
    chunks[k] = scratch + k * kFramingFloats / 4 + kTileSamples * kLanes;
    std::fill_n(chunks[k] - history, history, 0.f);
  }

  std::vector<int> next_frames(request.envelopes.size());
  int next_tile = 0;
  for (int first = 0; first < samples + Windows::haspi().length(); first += kChunk) {
    worker.checkpoint();
    const int count = std::clamp(samples - first, 0, kChunk);
    for (const int k : {kReference, kProcessed}) {
      run_cells(cells[k], first, static_cast<int>(whole_blocks(count)), chunks[k], chunks[2 + k]);
      std::fill(chunks[k] + count * kLanes, chunks[k] + kChunk * kLanes, 0.f);
    }
    const auto for_whole_windows = [&](const Frames& frames, int& next, auto body) {
      for (; next < frames.count; ++next) {
        const Window window = frames.windows.at(next, frames.count);
        if (window.start + window.length > first + kChunk) break;
        body(window, next, (window.start - first) * kLanes);
      }
    };
    for (std::size_t i = 0; i < next_frames.size(); ++i) {
      const Frames& frames = *request.envelopes[i];
      for_whole_windows(frames, next_frames[i], [&](const Window& window, int frame, int offset) {
        for (const int k : {kReference, kProcessed}) {
          run_window(chunks[k] + offset, window.weights, window.length, window.inverse_sum,
                     frames.at(k, group, frame));
        }
      });
    }
    if (const Frames* tiles = request.tiles) {
      for_whole_windows(*tiles, next_tile, [&](const Window& window, int frame, int offset) {
        run_tile({chunks[2] + offset, chunks[3] + offset, window.weights, window.inverse_overlap,
                  window.length, request.noise_key ? noise : 0,
                  Random(request.noise_key.value_or(0), group, frame).bits()},
                 tiles->at(kTileLevel, group, frame), tiles->at(kTileCorrelation, group, frame));
      });
    }
    for (int k = 0; k < signals; ++k) {
      std::copy_n(chunks[k] + kChunk * kLanes - history, history, chunks[k] - history);
    }
  }
}

}  // namespace basilar::kates
