#include "basilar/model.h"

#include "basilar/pipeline.h"
#include "model_handle.h"
#include "pipeline/chain.h"

namespace basilar::bindings {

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

  py::class_<ModelHandle>(module, "Model")
      .def(py::init([](std::string_view name, const Settings& settings) {
        return ModelHandle{make_model(name, settings)};
      }))
      .def_property_readonly("name", [](const ModelHandle& self) { return name_of(self.model); })
      .def("check_input", [](const ModelHandle& self,
                             std::string_view output) { check_input(*self.model, output); })
      .def_property_readonly("outputs",
                             [](const ModelHandle& self) {
                               std::vector<std::string> names;
                               for (const Port& port : self.model->ports())
                                 names.insert(port.main ? names.begin() : names.end(), port.name);
                               return names;
                             })
      .def_property_readonly(
          "input_kind",
          [](const ModelHandle& self) { return static_cast<int>(self.model->takes()[0]); })
      .def_property_readonly("fields", [](const ModelHandle& self) { return self.model->fields(); })
      .def_property_readonly("settings",
                             [](const ModelHandle& self) { return settings_of(self.model); });

  module.def("model_names", &model_names);
  module.def("parse_models", [](std::string_view spelling) {
    std::vector<ModelHandle> handles;
    for (const Model& model : parse_models(spelling)) handles.push_back({model});
    return handles;
  });
  module.def("input_ears", [](const Chain& chain) { return input_ears(models_of(chain)); });
  module.def("working_rate",
             [](const Chain& chain, double fs) { return working_rate(models_of(chain), fs); });
  module.def("validate_audiogram", [](std::vector<double> hz, std::vector<double> db) {
    validate(Audiogram{std::move(hz), std::move(db)});
  });
  module.def("erb_space", &erb_space);
}

}  // namespace basilar::bindings
