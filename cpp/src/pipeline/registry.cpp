// Finds models by name, and reads the command line's spelling of a chain.
#include "models.inc"  // written by the build
#include "pipeline/model.h"
#include "runtime/text.h"

namespace basilar {

#define BASILAR_FOUND(name) Model make_##name(const Settings& settings);
BASILAR_MODELS
#undef BASILAR_FOUND

namespace {

struct Entry {
  std::string_view name;
  Model (*make)(const Settings&);
};

#define BASILAR_FOUND(name) {#name, &make_##name},
constexpr Entry kModels[] = {BASILAR_MODELS};

Model parse_model(std::string_view spelling) {
  const std::vector<std::string_view> words = split(spelling, ':');
  require(words[0].find('=') == std::string_view::npos, "'", words[0],
          "' stands where a model should; write a parameter after its model as model:name=value");
  const auto settings = [&] { return parse_settings(std::span(words).subspan(1)); };
  return make_model(words[0], in_context(words[0], settings));
}

}  // namespace

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kModels) names.emplace_back(entry.name);
  return names;
}

Model make_model(std::string_view name, const Settings& settings) {
  for (const Entry& entry : kModels) {
    if (entry.name == name) return entry.make(settings);
  }
  const bool number = !name.empty() && name[0] >= '0' && name[0] <= '9';
  require(!number, "there is no model '", name, "'; separate the numbers of a list with /");
  fail("there is no model '", name, "';", suggest(name, model_names()));
}

std::vector<Model> parse_models(std::string_view spelling) {
  std::vector<Model> models;
  for (std::string_view model : split(spelling, ',')) models.push_back(parse_model(model));
  return models;
}

}  // namespace basilar
