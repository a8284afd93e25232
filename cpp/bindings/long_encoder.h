// The methods of the CPU's and the GPU's LongEncoder.
#pragma once

#include "spike_arrays.h"

namespace basilar::bindings {

template <class Encoder>
struct GuardedEncoder {
  Encoder encoder;
  std::atomic_flag busy = {};
};

template <class Encoder>
auto bind_long_encoder(py::module_& module) {
  using Guarded = GuardedEncoder<Encoder>;
  py::class_<Guarded> type(module, "LongEncoder", py::module_local());
  type.def("push", [](Guarded& self, const FloatArray& samples) {
    const Exclusive exclusive(self.busy);
    SpikeList spikes;
    without_gil([&] { self.encoder.push(span_of(samples), spikes); });
    return take_spikes(spikes);
  });
  type.def("finish", [](Guarded& self) {
    const Exclusive exclusive(self.busy);
    SparseCode code;
    without_gil([&] { code.summary = self.encoder.finish(code.spikes); });
    return py::make_tuple(take_spikes(code.spikes), std::move(code.summary));
  });
  return type;
}

}  // namespace basilar::bindings
