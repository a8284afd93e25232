// The LCA and decoding on an NVIDIA GPU: the library basilar::cuda.
//
// Each call queues its work on one stream and returns when that has finished. Bad input is a
// std::invalid_argument, as on the CPU.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "basilar/cuda_device.h"
#include "basilar/sparse_code.h"

namespace basilar::cuda {
class Tables;
}

BASILAR_PUBLIC_BEGIN
namespace basilar::cuda {

struct SpikeArrays {
  std::int32_t* channel;
  std::int64_t* sample;
  float* amplitude;
};

// Gives room for the next `count` spikes, in the placement's memory. The spikes of all clips
// come end to end, in as many parts as the work was split into.
using SpikeSink = std::function<SpikeArrays(std::int64_t count)>;

struct ClipSummary {
  std::int64_t spikes = 0;
  CodeSummary code;
};

// A dictionary with its tables on one GPU. Immutable; copies are cheap.
class DeviceDictionary {
 public:
  DeviceDictionary(const Dictionary& dictionary, int device, const Execution& execution = {});

  const Tables& tables() const { return *tables_; }

 private:
  std::shared_ptr<const Tables> tables_;
};

// Neither the other clips nor the memory at hand change one bit of a clip's code.
std::vector<ClipSummary> encode(const DeviceDictionary& dictionary,
                                std::span<const std::span<const float>> clips,
                                const SpikeSink& sink, const EncodeOptions& options = {},
                                const Placement& placement = {}, const Execution& execution = {});

// Encodes a sound of any length from host memory, holding one excerpt of it at a time, to the
// same bits as `encode`. After an exception or `finish`, further calls are refused.
class LongEncoder {
 public:
  explicit LongEncoder(const DeviceDictionary& dictionary, const EncodeOptions& options = {},
                       std::int64_t most_bytes = 0, const Execution& execution = {});
  ~LongEncoder();

  // Both append the spikes that have become final.
  void push(std::span<const float> samples, SpikeList& spikes);
  CodeSummary finish(SpikeList& spikes);

 private:
  struct BASILAR_HIDDEN State;
  std::unique_ptr<State> take_state();
  std::unique_ptr<State> state_;
};

struct DecodedClip {
  std::int64_t spikes;
  std::int64_t samples;
};

// `spikes` holds those of all clips end to end. `sounds` gets a row a clip, from sample `first` on:
// the clip's `samples`, then zeros. `clips` is in host memory, whatever the placement.
void decode(const Dictionary& dictionary, int device, const SpikeView& spikes,
            std::span<const DecodedClip> clips, std::span<float> sounds, std::int64_t first = 0,
            const Placement& placement = {});

}  // namespace basilar::cuda
BASILAR_PUBLIC_END
