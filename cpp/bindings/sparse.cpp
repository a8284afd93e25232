#include "basilar/sparse_code.h"
#include "long_encoder.h"
#include "sparse/fields.h"

namespace basilar::bindings {
namespace {

std::vector<double> column(const std::vector<Gammachirp>& channels, double Gammachirp::* field) {
  std::vector<double> values;
  for (const Gammachirp& channel : channels) values.push_back(channel.*field);
  return values;
}

std::vector<std::array<double, 4>> rows_of(const std::vector<Gammachirp>& channels) {
  std::vector<std::array<double, 4>> rows;
  for (const auto& [cf, b, c, order] : channels) rows.push_back({cf, b, c, order});
  return rows;
}

void bind_dictionary(py::module_& module) {
  py::class_<Dictionary>(module, "Dictionary")
      .def(py::init(
          [](double fs, const std::vector<std::array<double, 4>>& rows, int length, int stride) {
            std::vector<Gammachirp> channels;
            for (const auto& [cf, b, c, order] : rows) channels.push_back({cf, b, c, order});
            const py::gil_scoped_release released;
            return Dictionary(fs, channels, length, stride);
          }))
      .def(py::init([](double fs, const FloatArray& atoms, int stride) {
        return Dictionary(fs, span_of(atoms), static_cast<int>(atoms.shape(1)), stride);
      }))
      .def("atoms",
           [](const Dictionary& dictionary) {
             FloatArray atoms = empty_floats({dictionary.channels(), dictionary.length()});
             for (int channel = 0; channel < dictionary.channels(); ++channel) {
               std::ranges::copy(dictionary.atom(channel), atoms.mutable_data(channel));
             }
             return atoms;
           })
      .def("largest_stable_step", [](const Dictionary& dictionary) {
        const py::gil_scoped_release released;
        return dictionary.largest_stable_step(interruptible({}));
      });

  module.def("paper_cf", [](double fs, int channels) {
    return column(paper_gammatones(fs, channels), &Gammachirp::cf);
  });
  module.def("speech_gammachirps", [](double fs, std::optional<int> count) {
    return rows_of(speech_gammachirps(fs, count));
  });
  module.def("multiscale_gammachirps",
             [](double fs) { return rows_of(multiscale_gammachirps(fs)); });
  module.def("live_gammachirps", [](double fs) { return rows_of(live_gammachirps(fs)); });
  module.def("widened_cf_and_b", [](double fs, int count) {
    const std::vector<Gammachirp> channels = widened_gammatones(fs, count);
    return std::pair(column(channels, &Gammachirp::cf), column(channels, &Gammachirp::b));
  });
}

void bind_encoding(py::module_& module) {
  py::class_<CodeSummary>(module, "CodeSummary")
      .def_readonly("samples", &CodeSummary::samples)
      .def_readonly("energy", &CodeSummary::energy)
      .def_readonly("error", &CodeSummary::error)
      .def_property_readonly("baseline_step",
                             [](const CodeSummary& self) { return self.baseline.step; })
      .def_property_readonly("baseline",
                             [](const CodeSummary& self) {
                               return FloatArray(std::ssize(self.baseline.values),
                                                 self.baseline.values.data());
                             })
      .def_readonly("error_trace", &CodeSummary::error_trace)
      .def_readonly("spike_trace", &CodeSummary::spike_trace);

  module.def("encode", [](const Dictionary& dictionary, const std::vector<FloatArray>& sounds,
                          const Solver& solver, bool pad, std::optional<int> threads) {
    std::vector<std::span<const float>> clips;
    for (const FloatArray& sound : sounds) clips.push_back(span_of(sound));
    std::vector<SparseCode> codes = without_gil(
        [&] { return encode(dictionary, clips, {solver, pad}, interruptible(threads)); });
    py::list results;
    for (SparseCode& code : codes) {
      results.append(py::make_tuple(take_spikes(code.spikes), std::move(code.summary)));
    }
    return results;
  });

  bind_long_encoder<LongEncoder>(module).def(py::init(
      [](const Dictionary& dictionary, const Solver& solver, bool pad, std::optional<int> threads) {
        const py::gil_scoped_release released;
        return new GuardedEncoder<LongEncoder>{
            LongEncoder(dictionary, {solver, pad}, interruptible(threads))};
      }));
}

FloatArray decode_range(const Dictionary& dictionary, const Array<std::int32_t>& channel,
                        const Array<std::int64_t>& sample, const FloatArray& amplitude,
                        std::int64_t first, py::ssize_t count, std::optional<int> threads) {
  FloatArray sound = empty_floats({count});
  const std::span<float> samples(sound.mutable_data(), count);
  without_gil([&] {
    decode(dictionary, {span_of(channel), span_of(sample), span_of(amplitude)}, samples, first,
           interruptible(threads));
  });
  return sound;
}

}  // namespace

void bind_sparse(py::module_& module) {
  bind_dictionary(module);
  bind_parameters<Gammachirp>(module, "Gammachirp");
  bind_parameters<PaperLca>(module, "PaperLca");
  bind_parameters<Lca>(module, "Lca");
  bind_parameters<MatchingPursuit>(module, "MatchingPursuit");
  bind_parameters<PerceptualPursuit>(module, "PerceptualPursuit");
  bind_parameters<EncoderOptions>(module, "EncoderOptions");
  bind_encoding(module);
  module.def("decode", &decode_range);
  module.def(
      "add_baseline", [](const FloatArray& values, int step, FloatArray sound, std::int64_t first) {
        add_baseline(span_of(values), step, {sound.mutable_data(), span_of(sound).size()}, first);
        return sound;
      });
}

}  // namespace basilar::bindings
