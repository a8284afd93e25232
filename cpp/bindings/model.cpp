#include "basilar/model.h"

#include "basilar/bruce2018.h"
#include "basilar/pipeline.h"
#include "pipeline/chain.h"
#include "support.h"

namespace basilar::bindings {
namespace {

// The main one first.
std::vector<std::string> output_names(const ModelInterface& model) {
  std::vector<std::string> names;
  for (const Port& port : model.ports()) {
    names.insert(port.main ? names.begin() : names.end(), port.name);
  }
  return names;
}

int input_kind(const ModelInterface& model) { return static_cast<int>(model.takes()[0]); }

}  // namespace

void bind_model(py::module_& module) {
  py::class_<Field>(module, "Field")
      .def_readonly("name", &Field::name)
      .def_readonly("help", &Field::help)
      .def_readonly("unit", &Field::unit)
      .def_readonly("type", &Field::type)
      .def_readonly("value", &Field::value)
      .def_readonly("choices", &Field::choices)
      .def_property_readonly(
          "limits", [](const Field& self) { return std::pair(self.limits.min, self.limits.max); })
      .def_property_readonly("allowed", &Field::allowed);

  py::class_<ModelInterface, py::smart_holder>(module, "Model")
      .def(py::init(py::overload_cast<std::string_view, const Settings&>(&make_model)))
      .def("check_input", &check_input)
      .def_property_readonly("name", &ModelInterface::name)
      .def_property_readonly("outputs", &output_names)
      .def_property_readonly("input_kind", &input_kind)
      .def_property_readonly("fields", &ModelInterface::fields, py::return_value_policy::copy)
      .def_property_readonly("settings", &settings_of);

  module.def("model_names", &model_names);
  module.def("parse_models", &parse_models);
  module.def("input_ears", &input_ears);
  module.def("working_rate", &working_rate);
  module.def("fibers_of", [](const Model& model, int channel, int ear) {
    const std::vector<Bruce2018Fiber> fibers = fibers_of(model, channel, ear);
    return py::array_t<double>({std::ssize(fibers), py::ssize_t{3}}, &fibers[0].spont);
  });
  module.def("validate_audiogram", [](std::vector<double> hz, std::vector<double> db) {
    validate(Audiogram{std::move(hz), std::move(db)});
  });
  module.def("erb_space", &erb_space);
}

}  // namespace basilar::bindings
