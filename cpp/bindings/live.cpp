#include "basilar/live.h"

#include "ops/samples.h"
#include "runtime/parallel.h"
#include "spike_arrays.h"

namespace basilar::bindings {
namespace {

// A longer block is taken in parts, so that Ctrl-C is heard and the buffers stay small.
constexpr std::size_t kPartSamples = 1024;

class PythonEncoder {
 public:
  PythonEncoder(const Dictionary& dictionary, const EncoderOptions& options)
      : encoder_(dictionary, options, interruptible({})) {
    const std::size_t room =
        encoder_.most_spikes(std::max<std::size_t>(kPartSamples, encoder_.latency_samples()));
    room_.channel.resize(room);
    room_.sample.resize(room);
    room_.amplitude.resize(room);
  }

  const Encoder& encoder() const { return encoder_; }

  py::tuple process(const FloatArray& block) {
    const auto samples = span_of(block);
    return run([&] {
      if (samples.size() <= kPartSamples) return keep(encoder_.process(samples, buffers()));
      check_samples(samples, encoder_.samples());
      const std::size_t parts = (samples.size() + kPartSamples - 1) / kPartSamples;
      parallel_for(parts, 1, interruptible(1), [&](std::size_t part, Worker&) {
        const auto rest = samples.subspan(part * kPartSamples);
        keep(encoder_.process(rest.first(std::min(rest.size(), kPartSamples)), buffers()));
      });
    });
  }

  py::tuple flush() {
    return run([&] { keep(encoder_.flush(buffers())); });
  }

  void reset() {
    const Exclusive exclusive(busy_);
    encoder_.reset();
    kept_ = {};
  }

 private:
  template <class Work>
  py::tuple run(Work work) {
    const Exclusive exclusive(busy_);
    without_gil(work);
    return py::make_tuple(take_spikes(kept_), encoder_.samples(), encoder_.energy(),
                          encoder_.error());
  }

  SpikeBuffers buffers() { return {room_.channel, room_.sample, room_.amplitude}; }

  void keep(std::size_t count) {
    const auto append = [&](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.begin() + count);
    };
    append(kept_.channel, room_.channel);
    append(kept_.sample, room_.sample);
    append(kept_.amplitude, room_.amplitude);
  }

  Encoder encoder_;
  SpikeList room_;
  SpikeList kept_;  // after an interrupt, these come with the next call's
  std::atomic_flag busy_;
};

struct PythonDecoder {
  Decoder decoder;
  std::atomic_flag busy = {};

  FloatArray process(const Array<std::int32_t>& channel, const Array<std::int64_t>& sample,
                     const FloatArray& amplitude, py::ssize_t count) {
    const Exclusive exclusive(busy);
    FloatArray sound = empty_floats({count});
    const std::span<float> samples(sound.mutable_data(), count);
    without_gil(
        [&] { decoder.process({span_of(channel), span_of(sample), span_of(amplitude)}, samples); });
    return sound;
  }
};

}  // namespace

void bind_live(py::module_& module) {
  py::class_<PythonEncoder>(module, "Encoder")
      .def(py::init([](const Dictionary& dictionary, const EncoderOptions& options) {
        const py::gil_scoped_release released;
        return new PythonEncoder(dictionary, options);
      }))
      .def("latency_samples", [](PythonEncoder& self) { return self.encoder().latency_samples(); })
      .def("max_active", [](PythonEncoder& self) { return self.encoder().max_active(); })
      .def("samples", [](PythonEncoder& self) { return self.encoder().samples(); })
      .def("process", &PythonEncoder::process)
      .def("flush", &PythonEncoder::flush)
      .def("reset", &PythonEncoder::reset);

  py::class_<PythonDecoder>(module, "Decoder")
      .def(py::init([](const Dictionary& dictionary, std::int64_t first) {
        return new PythonDecoder{Decoder(dictionary, first)};
      }))
      .def("process", &PythonDecoder::process);
}

}  // namespace basilar::bindings
