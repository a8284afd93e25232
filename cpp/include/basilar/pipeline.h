// A chain of models, run on whole clips or as a stream.
//
// On one instruction set, block sizes, thread counts and the other clips of a call never change
// a bit of a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "basilar/audiogram.h"
#include "basilar/export.h"
#include "basilar/frames.h"
#include "basilar/model.h"
#include "basilar/runtime.h"
#include "basilar/spike.h"

namespace basilar {
struct Plan;
}

BASILAR_PUBLIC_BEGIN
namespace basilar {

struct PipelineOptions {
  // Of the samples that the pipeline is given. Nothing is resampled: see working_rate().
  double fs = 0;
  // The sound's rate before the caller resampled it, so that default CFs stay within its band.
  std::optional<double> source_fs = {};
  // Outputs, as "model.output" or a bare name that is unique. None: the last model's main one.
  std::vector<std::string> keep = {};
  // Ascending indices of the channels to give. None: all.
  std::vector<int> channels = {};
  // Signals are low-passed and resampled to this rate, and then cut into these frames.
  std::optional<double> output_fs = {};
  std::optional<Frames> frames = {};
  // Independent repeats of the random models.
  int trials = 1;
  // Only for a chain that starts after the cochlea: its input's channels and, if known, their CFs.
  int input_channels = 0;
  std::vector<double> input_cf = {};
  // Lets a rate ring below zero in the low-pass of output_fs, which then stays linear.
  bool allow_negative = false;
};

struct OutputInfo {
  std::string name;  // "model.output"
  std::string unit;
  bool spikes;             // events, rather than a signal
  std::vector<int> shape;  // of a signal without its time axis: (..., channels)
  std::vector<double> cf;  // Hz, ascending; empty if unknown
  double fs;               // columns a second
  double start;            // time of column 0, s
  int fibers;              // for spikes: in each channel and ear
  int ears;
  std::vector<double> lags;       // for an image: along the axis before the channels, s
  std::vector<std::string> dims;  // of `shape`: "ear", "trial", "fiber", "lag", "channel"
  // Its fibres in order, as runs of a class ("low", "medium" or "high") and a count, if known.
  std::vector<std::pair<std::string, int>> fiber_classes;

  // The product of `shape`.
  std::ptrdiff_t rows() const;
};

// Pascals, or for a chain that starts after the cochlea its first model's unit.
struct Input {
  const float* data;
  std::int64_t samples;
  std::ptrdiff_t row_stride = 0;  // from one ear or channel to the next, if there are several
};

// Where one output goes. A signal's row r is written from data + r * row_stride on.
// Spikes are appended.
struct Destination {
  float* data = nullptr;
  std::ptrdiff_t row_stride = 0;
  std::vector<Spike>* spikes = nullptr;
};

// A parameter that each clip may set in the model's place, and that gradients reach: the health of
// a cochlea's hair cells. It has a value from 0 to 1 for each channel, kept or not, ear after ear.
struct ClipParameter {
  std::string name;
  int ears, channels;
};

struct Clip {
  Input input;
  std::span<const Destination> outputs;
  std::uint64_t id = 0;  // with the seed, selects the clip's random numbers
  // If any, the values of each of Pipeline::clip_parameters(). Null leaves the model's own.
  std::span<const float* const> parameters = {};
};

// One output of a clip: a signal's rows end to end, or spikes.
struct Output {
  std::vector<float> values;
  std::int64_t columns = 0;
  std::vector<Spike> spikes;
};

// One clip of a backward pass. A signal's gradient has the layout of the signal.
struct ClipGradient {
  Input input;
  std::span<const Input> grad_outputs;  // of a loss, with respect to each output
  Destination grad_input;
  std::span<const float* const> parameters = {};  // as in Clip
  std::span<float* const> grad_parameters = {};   // likewise; null where it is not wanted
};

// The rate at which these models should run on sound recorded at `input_fs`.
double working_rate(const std::vector<Model>& models, double input_fs);

// How many waveforms the chain takes at once, or 0 if it starts after the cochlea.
int input_ears(const std::vector<Model>& models);

// Immutable, cheap to copy, and safe to use from several threads.
class Pipeline {
 public:
  Pipeline(const std::vector<Model>& models, const PipelineOptions& options);

  // The same with other `channels` in its options. The models are not designed again.
  Pipeline with_channels(const std::vector<int>& channels) const;

  const std::vector<OutputInfo>& outputs() const;
  // The names of all that `keep` could ask for.
  const std::vector<std::string>& available_outputs() const;
  int input_rows() const;
  bool is_random() const;
  // If so, the level of the sound only scales the outputs.
  bool is_linear() const;
  // The longest wait, in seconds, from an instant of the input until a stream gives its outputs.
  double latency() const;
  // How the cochlea meets its audiogram, if it has one: all its channels, ear after ear.
  const std::vector<ChannelLoss>& hearing_loss() const;
  std::vector<ClipParameter> clip_parameters() const;

  // The length of an output for a clip of `samples`.
  std::int64_t columns(int output, std::int64_t samples) const;

  // One clip, with its input_rows() end to end. Gives an Output for each of outputs().
  std::vector<Output> operator()(std::span<const float> clip, std::uint64_t seed = 0,
                                 const Execution& execution = {}) const;

  // Any number of clips, into the caller's memory.
  void run(std::span<const Clip> clips, std::uint64_t seed = 0,
           const Execution& execution = {}) const;

  // Why backward() would refuse this pipeline; empty if it would not.
  std::string why_not_differentiable() const;
  // Writes the gradient with respect to each clip's input and parameters.
  void backward(std::span<const ClipGradient> clips, std::uint64_t seed = 0,
                const Execution& execution = {}) const;

 private:
  friend class Stream;
  std::shared_ptr<const Plan> plan_;
};

struct StreamOptions {
  std::uint64_t seed = 0;
  std::uint64_t clip = 0;
  // With one thread, process() and flush() neither lock nor allocate, given room for the spikes.
  Execution execution = {.threads = 1};
  // Blocks will be seconds long, which repays threads behind a cochlea with coupled channels too.
  bool long_blocks = false;
};

// One sound, in blocks of any size. A block that is refused leaves the stream as it was.
class Stream {
 public:
  explicit Stream(const Pipeline& pipeline, const StreamOptions& options = {});
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  // Exactly how many columns the next process() of `samples`, or flush(), will write.
  std::int64_t columns(int output, std::int64_t samples) const;
  std::int64_t flush_columns(int output) const;
  // The most spikes that this many columns can hold.
  std::int64_t most_spikes(int output, std::int64_t columns) const;

  void process(const Input& block, std::span<const Destination> outputs);
  // The same, but this thread first calls `meanwhile`, say to decode the next block, while the
  // stream's others start on this one. Throwing from it ends the stream.
  void process(const Input& block, std::span<const Destination> outputs,
               const std::function<void()>& meanwhile);
  // Gives what was held back, and ends the stream. Only now is the whole sound's level judged.
  void flush(std::span<const Destination> outputs);
  // Ends it with no more output, so that nothing goes on after a gap in the sound.
  void abandon();

 private:
  struct BASILAR_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace basilar
BASILAR_PUBLIC_END
