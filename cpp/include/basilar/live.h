// Sparse coding in real time: a causal matching pursuit, and its decoder.
//
// Once constructed, neither class allocates or locks, except to throw. A call that throws changes
// nothing, and how a stream is cut into blocks changes no bit of the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "basilar/dictionary.h"
#include "basilar/export.h"
#include "basilar/runtime.h"
#include "basilar/sparse_code.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

struct EncoderOptions {
  // An SNR or a spike rate is met over the past second. If unset, the threshold follows the level.
  std::optional<Goal> goal = {};
  double latency = 0.04;  // seconds; rounded down to whole strides
  // The most picks within the latency, which caps the work of a block. The weakest are left out to
  // keep to it. If unset, 12 for each millisecond of latency, or what the goal may need.
  std::optional<int> max_active = {};
};

struct SpikeBuffers {
  std::span<std::int32_t> channel;
  std::span<std::int64_t> sample;
  std::span<float> amplitude;

  SpikeView first(std::size_t count) const {
    return {channel.first(count), sample.first(count), amplitude.first(count)};
  }
};

// A delay line from samples to spikes: the block that brings sample n + latency_samples() gives the
// spikes whose atoms start at sample n. Unless the threshold is absolute, a DC offset and strong
// rumble are dropped, and count in error().
class Encoder {
 public:
  explicit Encoder(const Dictionary& dictionary, const EncoderOptions& options = {},
                   const Execution& execution = {});
  Encoder(Encoder&&) noexcept;
  Encoder& operator=(Encoder&&) noexcept;
  ~Encoder();

  int latency_samples() const;
  int max_active() const;

  // The room that a block of this size needs in each buffer. `flush` counts as latency_samples().
  std::size_t most_spikes(std::size_t block_samples) const;

  // Both return the number of spikes written, in order of sample and channel.
  std::size_t process(std::span<const float> block, const SpikeBuffers& spikes);
  // Ends the stream.
  std::size_t flush(const SpikeBuffers& spikes);

  // Starts a new stream.
  void reset();

  std::int64_t samples() const;  // taken so far
  // Sums of squares over the part of the stream whose decoding is final.
  double energy() const;
  double error() const;

 private:
  class BASILAR_HIDDEN State;
  std::unique_ptr<State> state_;
};

// Gives the same bits as `decode`, block by block.
class Decoder {
 public:
  // The output starts at sample `first`. With -latency_samples(), each block of an Encoder decodes
  // to a block of the same size.
  explicit Decoder(const Dictionary& dictionary, std::int64_t first = 0);
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  // Writes the next samples. `spikes` are all those that start within them, in order of sample;
  // until a sample has been written, they may also start earlier.
  void process(const SpikeView& spikes, std::span<float> sound);

  std::int64_t position() const;  // of the next sample

 private:
  struct BASILAR_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace basilar
BASILAR_PUBLIC_END
