#include "basilar/pipeline.h"

#include <cstddef>

#include "c/boundary.h"
#include "pipeline/outputs.h"
#include "runtime/text.h"

using namespace basilar;
using namespace basilar::c;

namespace {

static_assert(sizeof(basilar_spike) == sizeof(Spike) &&
              offsetof(basilar_spike, channel) == offsetof(Spike, channel) &&
              offsetof(basilar_spike, fiber) == offsetof(Spike, fiber) &&
              offsetof(basilar_spike, ear) == offsetof(Spike, ear) &&
              offsetof(basilar_spike, trial) == offsetof(Spike, trial));

Frames frames_of(const basilar_frames& frames) {
  require_within("the window", frames.window, BASILAR_HANN, BASILAR_NO_WINDOW);
  return {frames.length, frames.hop, static_cast<Window>(frames.window), frames.log != 0,
          frames.floor};
}

Pipeline pipeline_of(const char* spelling, const basilar_pipeline_options& options) {
  const std::vector<Model> models = parse_models(spelling);
  require(input_ears(models) > 0, "in C a chain starts with a cochlea, which ", name_of(models[0]),
          " is not");
  require(options.threads >= 0, "threads cannot be ", options.threads);
  check_largest_block(options.largest_block);
  PipelineOptions wanted = {.fs = options.fs, .trials = options.trials};
  if (options.source_fs) wanted.source_fs = *options.source_fs;
  if (options.keep) {
    for (std::string_view name : split(options.keep, ',')) wanted.keep.emplace_back(name);
  }
  if (options.output_fs) wanted.output_fs = *options.output_fs;
  if (options.frames) wanted.frames = frames_of(*options.frames);
  return Pipeline(models, wanted);
}

basilar_output view_of(const OutputInfo& info, const Output& output) {
  return {.name = info.name.c_str(),
          .unit = info.unit.c_str(),
          .fs = info.fs,
          .start = info.start,
          .channels = info.cf.size(),
          .cf = info.cf.data(),
          .columns = static_cast<std::size_t>(output.columns),
          .rows = static_cast<std::size_t>(info.spikes ? 0 : info.rows()),
          .values = output.values.data(),
          .spike_count = output.spikes.size(),
          .spikes = reinterpret_cast<const basilar_spike*>(output.spikes.data())};
}

}  // namespace

struct basilar_pipeline {
  basilar_pipeline(const char* models, const basilar_pipeline_options& options)
      : pipeline(pipeline_of(models, options)),
        seed(options.seed),
        threads(options.threads),
        stream(pipeline, {.seed = seed}),
        results(pipeline.outputs().size()),
        destinations(results.size()),
        views(results.size()) {
    // A block can bring out all that was held back before it.
    const double seconds = options.largest_block / options.fs + pipeline.latency();
    for (int k = 0; k < std::ssize(results); ++k) {
      const OutputInfo& info = pipeline.outputs()[k];
      const auto columns = static_cast<std::int64_t>(seconds * info.fs) + 2;
      make_room(results[k], info, columns);
      if (info.spikes) results[k].spikes.reserve(stream.most_spikes(k, columns));
    }
  }

  const basilar_output* run(std::span<const float> samples) {
    const Input input = split_rows(pipeline, samples);
    const Clip clip = {input, room_for([&](int k) { return pipeline.columns(k, input.samples); })};
    pipeline.run({&clip, 1}, seed, {.threads = threads});
    return view();
  }

  const basilar_output* process(std::span<const float> samples) {
    const Input input = split_rows(pipeline, samples);
    stream.process(input, room_for([&](int k) { return stream.columns(k, input.samples); }));
    return view();
  }

  const basilar_output* flush() {
    stream.flush(room_for([&](int k) { return stream.flush_columns(k); }));
    return view();
  }

  template <class Columns>
  std::span<const Destination> room_for(Columns columns) {
    for (int k = 0; k < std::ssize(results); ++k) {
      destinations[k] = make_room(results[k], pipeline.outputs()[k], columns(k));
    }
    return destinations;
  }

  const basilar_output* view() {
    for (std::size_t k = 0; k < views.size(); ++k) {
      views[k] = view_of(pipeline.outputs()[k], results[k]);
    }
    return views.data();
  }

  Pipeline pipeline;
  std::uint64_t seed;
  int threads;
  Stream stream;
  std::vector<Output> results;
  std::vector<Destination> destinations;
  std::vector<basilar_output> views;
};

basilar_frames basilar_default_frames() {
  constexpr Frames frames;
  return {frames.length, frames.hop, static_cast<int>(frames.window), frames.log, frames.floor};
}

basilar_pipeline_options basilar_default_pipeline_options(double fs) {
  return {.fs = fs,
          .source_fs = nullptr,
          .keep = nullptr,
          .output_fs = nullptr,
          .frames = nullptr,
          .trials = 1,
          .seed = 0,
          .threads = 0,
          .largest_block = kDefaultBlock};
}

basilar_status basilar_working_rate(const char* models, double input_fs, double* fs) {
  return guarded(
      [&] { *given(fs, "fs") = working_rate(parse_models(given(models, "models")), input_fs); });
}

basilar_status basilar_pipeline_create(const char* models, const basilar_pipeline_options* options,
                                       basilar_pipeline** pipeline) {
  return guarded(pipeline, "pipeline", [&] {
    return new basilar_pipeline(given(models, "models"), *given(options, "options"));
  });
}

void basilar_pipeline_destroy(basilar_pipeline* pipeline) { delete pipeline; }

size_t basilar_pipeline_output_count(const basilar_pipeline* pipeline) {
  return pipeline ? pipeline->views.size() : 0;
}

double basilar_pipeline_latency(const basilar_pipeline* pipeline) {
  return pipeline ? pipeline->pipeline.latency() : 0;
}

basilar_status basilar_pipeline_run(basilar_pipeline* pipeline, const float* samples, size_t count,
                                    const basilar_output** outputs) {
  return guarded(outputs, "outputs",
                 [&] { return given(pipeline, "pipeline")->run(samples_at(samples, count)); });
}

basilar_status basilar_pipeline_process(basilar_pipeline* pipeline, const float* samples,
                                        size_t count, const basilar_output** outputs) {
  return guarded(outputs, "outputs",
                 [&] { return given(pipeline, "pipeline")->process(samples_at(samples, count)); });
}

basilar_status basilar_pipeline_flush(basilar_pipeline* pipeline, const basilar_output** outputs) {
  return guarded(outputs, "outputs", [&] { return given(pipeline, "pipeline")->flush(); });
}

basilar_status basilar_pipeline_reset(basilar_pipeline* pipeline) {
  return guarded([&] {
    given(pipeline, "pipeline");
    pipeline->stream = Stream(pipeline->pipeline, {.seed = pipeline->seed});
  });
}
