#include "basilar/cuda.h"
#include "runtime/cuda/transfer.h"
#include "runtime/error.h"
#include "sparse/cuda/kernels.h"
#include "sparse/cuda/tables.h"

namespace basilar::cuda {
namespace {

// On the device, since that is where the arrays may be.
void check_spikes(const Stream& stream, const SpikeBatch& spikes, int channels) {
  const auto faults = stream.zeros<int>(1);
  launch(stream, divide_up(spikes.sample.size, kWarp), CheckSpikes{spikes, channels, faults});
  const int fault = stream.downloaded(faults)[0];
  require(fault != CheckSpikes::bad_order, "spikes must be in order of sample");
  require(fault != CheckSpikes::bad_channel, "channels must be from 0 to ", channels - 1);
  require(fault != CheckSpikes::bad_amplitude, "amplitudes must be finite");
}

}  // namespace

void decode(const Dictionary& dictionary, int device, const SpikeView& spikes,
            std::span<const DecodedClip> clips, std::span<float> sounds, std::int64_t first,
            const Placement& placement) {
  require(spikes.channel.size() == spikes.sample.size() &&
              spikes.amplitude.size() == spikes.sample.size(),
          "channel, sample and amplitude must have the same length");
  require_within("the first sample", static_cast<double>(first), -1e18, 1e18);
  const std::int64_t row_samples = clips.empty() ? 0 : sounds.size() / clips.size();
  require(row_samples * clips.size() == sounds.size(), "the sounds must be rows of one length");
  std::vector<std::int64_t> starts = {0}, lengths;
  for (const DecodedClip& clip : clips) {
    require(clip.spikes >= 0 && clip.spikes <= std::ssize(spikes.sample) - starts.back(),
            "the clips' numbers of spikes must add up to the length of the arrays");
    starts.push_back(starts.back() + clip.spikes);
    lengths.push_back(clip.samples);
  }
  require(starts.back() == std::ssize(spikes.sample),
          "the clips' numbers of spikes must add up to the length of the arrays");

  const Stream stream(device, placement.stream);
  const Input channel(stream, placement.memory, spikes.channel);
  const Input sample(stream, placement.memory, spikes.sample);
  const Input amplitude(stream, placement.memory, spikes.amplitude);
  const auto clip_starts = stream.uploaded(starts);
  const SpikeBatch batch = {channel.span(), sample.span(), amplitude.span(), clip_starts};
  check_spikes(stream, batch, dictionary.channels());

  const DeviceAtoms atoms(stream, dictionary);
  const Output output(stream, placement.memory, sounds.data(), std::ssize(sounds));
  launch(stream, std::ssize(clips) * divide_up(row_samples, kRunSamples),
         Decode{batch, atoms.view(), stream.uploaded(lengths), first, row_samples, output.span()});
  output.deliver();
}

}  // namespace basilar::cuda
