#include "sparse/decode.h"

#include <algorithm>

#include "runtime/error.h"
#include "runtime/parallel.h"
#include "sparse/dictionary/tables.h"

namespace basilar {
namespace {

constexpr int kTileSamples = 1 << 14;

}  // namespace

void sparse::check_spikes(const SpikeView& spikes, int channels) {
  require(spikes.channel.size() == spikes.sample.size() &&
              spikes.amplitude.size() == spikes.sample.size(),
          "channel, sample and amplitude must have the same length");
  require(std::ranges::is_sorted(spikes.sample), "spikes must be in order of sample");
  for (std::int32_t channel : spikes.channel) {
    require_within("a spike's channel", channel, 0, channels - 1);
  }
  for (float amplitude : spikes.amplitude) {
    require_within("a spike's amplitude", amplitude, -1e30, 1e30);
  }
}

void decode(const Dictionary& dictionary, const SpikeView& spikes, std::span<float> sound,
            std::int64_t first, const Execution& execution) {
  const sparse::AtomsView& atoms = dictionary.tables().atoms();
  sparse::check_spikes(spikes, atoms.channels);
  require_within("the first sample", static_cast<double>(first), -1e18, 1e18);
  const auto synthesize = sparse::select_kernels().synthesize;
  const double seconds = 3e-11 * atoms.length * spikes.sample.size() + 2e-10 * sound.size();
  const std::size_t tiles = (sound.size() + kTileSamples - 1) / kTileSamples;
  parallel_for(
      tiles, useful_threads(execution, seconds), execution, [&](std::size_t tile, Worker&) {
        const auto rest = sound.subspan(tile * kTileSamples);
        const int size = static_cast<int>(std::min<std::size_t>(kTileSamples, rest.size()));
        const std::int64_t start = first + static_cast<std::int64_t>(tile) * kTileSamples;
        std::vector<sparse::Spike> near;
        for (std::size_t i = std::ranges::upper_bound(spikes.sample, start - atoms.length) -
                             spikes.sample.begin();
             i < spikes.sample.size() && spikes.sample[i] < start + size; ++i) {
          near.push_back(
              {static_cast<int>(spikes.sample[i] - start), spikes.channel[i], spikes.amplitude[i]});
        }
        AlignedVector<float> sum(padded(size));
        synthesize(atoms, near.data(), static_cast<int>(near.size()), 1, 0, sum.data(), size);
        std::copy_n(sum.begin(), size, rest.begin());
      });
}

std::vector<float> decode(const Dictionary& dictionary, const SparseCode& code,
                          const Execution& execution) {
  std::vector<float> sound(code.summary.samples);
  decode(dictionary, {code.spikes.channel, code.spikes.sample, code.spikes.amplitude}, sound, 0,
         execution);
  add_baseline(code.summary.baseline.values, code.summary.baseline.step, sound);
  return sound;
}

}  // namespace basilar
