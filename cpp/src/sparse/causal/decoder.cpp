#include "basilar/live.h"
#include "runtime/denormals.h"
#include "runtime/error.h"
#include "sparse/causal/overlap_add.h"
#include "sparse/decode.h"
#include "sparse/dictionary/tables.h"

namespace basilar {

struct Decoder::State {
  const Dictionary dictionary;
  const std::int64_t first;
  std::int64_t position = first;
  sparse::OverlapAdd sum{dictionary.tables().atoms()};
};

Decoder::Decoder(const Dictionary& dictionary, std::int64_t first)
    : state_(new State{dictionary, first}) {
  require_within("the first sample", static_cast<double>(first), -1e18, 1e18);
}

Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

std::int64_t Decoder::position() const { return state_->position; }

void Decoder::process(const SpikeView& spikes, std::span<float> sound) {
  auto& [dictionary, first, position, sum] = *state_;
  sparse::check_spikes(spikes, dictionary.channels());
  const std::int64_t end = position + std::ssize(sound);
  if (!spikes.sample.empty()) {
    require(spikes.sample.front() >= position || position == first, "a spike at sample ",
            spikes.sample.front(), " comes too late: the decoder is at sample ", position);
    require(spikes.sample.back() < end, "a spike at sample ", spikes.sample.back(),
            " comes too early: this block ends before sample ", end);
  }
  const FlushDenormals flushing;
  for (std::size_t i = 0; i < spikes.sample.size(); ++i) {
    const std::int64_t sample = spikes.sample[i];
    if (sample <= position - dictionary.length()) continue;
    if (sample > position) {
      sum.take(sound.last(end - position).first(sample - position));
      position = sample;
    }
    sum.add(spikes.channel[i], spikes.amplitude[i], static_cast<int>(position - sample));
  }
  sum.take(sound.last(end - position));
  position = end;
}

}  // namespace basilar
