// basilar._cuda. Dictionaries and solvers are those of basilar._core. Arrays cross as addresses,
// which may be on the host or on the device, so the callers in basilar/cuda/ keep them alive.
#include "../long_encoder.h"
#include "basilar/cuda.h"
#include "sparse/cuda/learning/differentiable.h"

namespace basilar::bindings {
namespace {

using Address = std::uintptr_t;
using SpikeAddresses = std::array<Address, 3>;  // channel, sample, amplitude
using Extent = std::pair<Address, std::size_t>;

template <class T>
std::span<T> span_at(Address address, std::size_t count) {
  return {reinterpret_cast<T*>(address), count};
}

cuda::Placement place(bool on_device, Address stream, std::int64_t most_bytes = 0) {
  const auto memory = on_device ? cuda::Memory::device : cuda::Memory::host;
  return {memory, reinterpret_cast<void*>(stream), most_bytes};
}

auto encode_clips(const cuda::DeviceDictionary& dictionary, const std::vector<Extent>& sounds,
                  const py::function& allocate, const Solver& solver, bool pad, bool on_device,
                  Address stream, std::int64_t most_bytes, std::optional<int> threads) {
  std::vector<std::span<const float>> clips;
  for (const auto& [address, count] : sounds) clips.push_back(span_at<float>(address, count));
  const auto sink = [&](std::int64_t count) -> cuda::SpikeArrays {
    const py::gil_scoped_acquire gil;
    const auto [channel, sample, amplitude] = allocate(count).cast<SpikeAddresses>();
    return {reinterpret_cast<std::int32_t*>(channel), reinterpret_cast<std::int64_t*>(sample),
            reinterpret_cast<float*>(amplitude)};
  };
  const py::gil_scoped_release released;
  std::vector<std::pair<std::int64_t, CodeSummary>> results;
  for (auto& summary : cuda::encode(dictionary, clips, sink, {solver, pad},
                                    place(on_device, stream, most_bytes), interruptible(threads))) {
    results.emplace_back(summary.spikes, std::move(summary.code));
  }
  return results;
}

void decode_clips(const Dictionary& dictionary, int device, const SpikeAddresses& spikes,
                  std::size_t count, const std::vector<std::array<std::int64_t, 2>>& sizes,
                  const Extent& sounds, std::int64_t first, bool on_device, Address stream) {
  std::vector<cuda::DecodedClip> clips;
  for (const auto& [own_spikes, samples] : sizes) clips.push_back({own_spikes, samples});
  cuda::decode(dictionary, device,
               {span_at<std::int32_t>(spikes[0], count), span_at<std::int64_t>(spikes[1], count),
                span_at<float>(spikes[2], count)},
               clips, span_at<float>(sounds.first, sounds.second), first, place(on_device, stream));
}

using Rows = std::tuple<Address, std::int64_t, std::int64_t>;  // with their number and length

float* floats_at(Address address) { return reinterpret_cast<float*>(address); }

sparse::Batch batch_of(const Rows& sounds) {
  const auto [address, clips, samples] = sounds;
  return {floats_at(address), clips, samples};
}

void forward(const cuda::DifferentiableCoder& coder, const Rows& sounds, Address start,
             const std::array<Address, 3>& outputs, Address stream, std::int64_t most_bytes) {
  const auto [coefficients, losses, potentials] = outputs;
  coder.forward(batch_of(sounds), floats_at(start),
                {floats_at(coefficients), floats_at(losses), floats_at(potentials)},
                place(true, stream, most_bytes));
}

void backward(const cuda::DifferentiableCoder& coder, const Rows& sounds, Address start,
              int truncate, const std::array<Address, 4>& gradients, Address stream,
              std::int64_t most_bytes) {
  const auto [losses, coefficients, atoms, samples] = gradients;
  coder.backward(batch_of(sounds), floats_at(start), truncate,
                 {floats_at(losses), floats_at(coefficients), floats_at(atoms), floats_at(samples)},
                 place(true, stream, most_bytes));
}

auto describe_devices() {
  std::vector<std::tuple<std::string, int, int, std::int64_t>> rows;
  for (const cuda::Device& device : cuda::devices()) {
    rows.emplace_back(device.name, device.major, device.minor, device.bytes);
  }
  return rows;
}

void bind_cuda(py::module_& module) {
  using Released = py::call_guard<py::gil_scoped_release>;
  py::module_::import("basilar._core");
  py::register_local_exception<cuda::OutOfMemory>(module, "OutOfMemory", PyExc_MemoryError);
  module.def("build_description", &cuda::build_description);
  module.def("devices", &describe_devices, Released());
  module.def("current_device", &cuda::current_device, Released());
  module.def("encode", &encode_clips);
  module.def("decode", &decode_clips, Released());

  py::class_<cuda::DeviceDictionary>(module, "DeviceDictionary", py::module_local())
      .def(py::init([](const Dictionary& dictionary, int device) {
        const py::gil_scoped_release released;
        return cuda::DeviceDictionary(dictionary, device, interruptible({}));
      }));
  py::class_<cuda::DifferentiableCoder>(module, "DifferentiableCoder", py::module_local())
      .def(py::init([](const Dictionary& dictionary, int device, const Solver& solver, bool pad,
                       std::optional<int> threads) {
        const py::gil_scoped_release released;
        return new cuda::DifferentiableCoder(dictionary, device, {solver, pad},
                                             interruptible(threads));
      }))
      .def("frames", &cuda::DifferentiableCoder::frames)
      .def("forward", &forward, Released())
      .def("backward", &backward, Released());
  bind_long_encoder<cuda::LongEncoder>(module).def(
      py::init([](const cuda::DeviceDictionary& dictionary, const Solver& solver, bool pad,
                  std::int64_t most_bytes, std::optional<int> threads) {
        const py::gil_scoped_release released;
        return new GuardedEncoder<cuda::LongEncoder>{
            cuda::LongEncoder(dictionary, {solver, pad}, most_bytes, interruptible(threads))};
      }));
}

}  // namespace
}  // namespace basilar::bindings

PYBIND11_MODULE(BASILAR_MODULE, module) { basilar::bindings::bind_cuda(module); }
