#include <algorithm>

#include "basilar/live.h"
#include "c/boundary.h"

using namespace basilar;
using namespace basilar::c;

namespace {

Encoder encoder_of(const basilar_encoder_options& options) {
  check_largest_block(options.largest_block);
  EncoderOptions wanted = {.latency = options.latency};
  if (options.max_active) wanted.max_active = *options.max_active;
  require_within("the goal", options.goal, BASILAR_FOLLOW_LEVEL, BASILAR_SPIKE_RATE);
  if (options.goal == BASILAR_FOLLOW_LEVEL) {
    require(options.goal_value == 0, "goal_value is set, but goal does not say what it is");
  } else {
    wanted.goal = {static_cast<Goal::Kind>(options.goal - BASILAR_THRESHOLD), options.goal_value};
  }
  const Dictionary dictionary =
      options.dictionary ? parse_dictionary(options.dictionary) : live_dictionary(options.fs);
  require(dictionary.fs() == options.fs, "the dictionary is for ", dictionary.fs(),
          " Hz, but fs is ", options.fs, " Hz");
  return Encoder(dictionary, wanted);
}

}  // namespace

struct basilar_encoder {
  explicit basilar_encoder(const basilar_encoder_options& options) : encoder(encoder_of(options)) {
    room_for(std::max<std::size_t>(options.largest_block, encoder.latency_samples()));
  }

  SpikeBuffers room_for(std::size_t samples) {
    const std::size_t most = std::max(encoder.most_spikes(samples), spikes.amplitude.size());
    spikes.channel.resize(most);
    spikes.sample.resize(most);
    spikes.amplitude.resize(most);
    return {spikes.channel, spikes.sample, spikes.amplitude};
  }

  basilar_code first(std::size_t count) const {
    return {count, spikes.channel.data(), spikes.sample.data(), spikes.amplitude.data()};
  }

  basilar_code process(std::span<const float> block) {
    return first(encoder.process(block, room_for(block.size())));
  }

  basilar_code flush() { return first(encoder.flush(room_for(0))); }

  Encoder encoder;
  SpikeList spikes;
};

basilar_encoder_options basilar_default_encoder_options(double fs) {
  return {.fs = fs,
          .dictionary = nullptr,
          .goal = BASILAR_FOLLOW_LEVEL,
          .goal_value = 0,
          .latency = EncoderOptions().latency,
          .max_active = nullptr,
          .largest_block = kDefaultBlock};
}

basilar_status basilar_encoder_create(const basilar_encoder_options* options,
                                      basilar_encoder** encoder) {
  return guarded(encoder, "encoder",
                 [&] { return new basilar_encoder(*given(options, "options")); });
}

void basilar_encoder_destroy(basilar_encoder* encoder) { delete encoder; }

size_t basilar_encoder_latency_samples(const basilar_encoder* encoder) {
  return encoder ? encoder->encoder.latency_samples() : 0;
}

basilar_status basilar_encoder_process(basilar_encoder* encoder, const float* samples, size_t count,
                                       basilar_code* code) {
  return guarded(code, "code",
                 [&] { return given(encoder, "encoder")->process(samples_at(samples, count)); });
}

basilar_status basilar_encoder_flush(basilar_encoder* encoder, basilar_code* code) {
  return guarded(code, "code", [&] { return given(encoder, "encoder")->flush(); });
}

basilar_status basilar_encoder_reset(basilar_encoder* encoder) {
  return guarded([&] { given(encoder, "encoder")->encoder.reset(); });
}
