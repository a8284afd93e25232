// Turns sound into spike counts in bins of 10 ms, as a spiking keyword spotter takes them.
#pragma once

#include <basilar/envelope_spikes.h>
#include <basilar/gammatone.h>
#include <basilar/pipeline.h>

#include <array>

class SpikeBinner {
 public:
  static constexpr int kChannels = 16, kBinsInSecond = 100;
  using Bin = std::array<int, kChannels>;

  // Allocates, so it belongs outside the audio thread.
  SpikeBinner(int fs, int largest_block) : fs_(fs), stream_(pipeline(fs)) {
    // A block may also release what was held back before it, which is under 30 ms.
    spikes_.reserve(stream_.most_spikes(0, largest_block + 3 * fs / 100));
  }

  // The audio callback. Calls take(bin) for each bin that is now complete.
  template <class Take>
  void process(std::span<const float> block, Take take) {
    const std::int64_t settled = settled_ + stream_.columns(0, std::ssize(block));
    const basilar::Destination destination = {.spikes = &spikes_};
    spikes_.clear();
    stream_.process({block.data(), std::ssize(block)}, {&destination, 1});
    const auto finish_bins_before = [&](std::int64_t sample) {
      for (; bins_ < sample * kBinsInSecond / fs_; ++bins_, counts_ = {}) take(counts_);
    };
    for (const basilar::Spike& spike : spikes_) {  // in the order of time
      finish_bins_before(spike.sample);
      ++counts_[spike.channel];
    }
    finish_bins_before(settled_ = settled);
  }

 private:
  static basilar::Pipeline pipeline(double fs) {
    const basilar::GammatoneSlaney bank = {
        .channels = {.num_channels = kChannels, .high_hz = 4000}};
    return {{make_model(bank), make_model(basilar::EnvelopeSpikes{})}, {.fs = fs}};
  }

  int fs_;
  basilar::Stream stream_;
  std::vector<basilar::Spike> spikes_;
  Bin counts_ = {};
  std::int64_t settled_ = 0, bins_ = 0;  // samples whose spikes have all come; bins that were taken
};
