// What can be said of a chain of models before its sample rate is known.
#include "basilar/pipeline.h"
#include "core/model.h"
#include "core/samples.h"
#include "core/text.h"

namespace basilar {
namespace {

bool can_follow(const ModelInterface& model, const ModelInterface& before) {
  switch (model.role()) {
    case Role::synapse:
      return before.role() == Role::cochlea;
    case Role::generator:
      return before.gives_rate();
    case Role::image:
      return before.role() == Role::cochlea || before.role() == Role::synapse;
    default:
      return false;
  }
}

std::string_view need_of(Role role) {
  constexpr std::string_view kNeeds[] = {"sound, so it must come first", "a cochlea's output",
                                         "a synapse's rate", "a cochlea's or a synapse's signal"};
  return kNeeds[static_cast<int>(role)];
}

[[noreturn]] void refuse(const ModelInterface& model, const ModelInterface& before) {
  std::vector<std::string> between, instead;
  for (const std::string& name : model_names()) {
    const Model other = make_model(name);
    if (!can_follow(*other, before)) continue;
    instead.push_back(name);
    if (can_follow(model, *other)) between.push_back(name);
  }
  fail(model.name(), " cannot follow ", before.name(), ": it takes ", need_of(model.role()), ". ",
       !between.empty()   ? concat("Put one of these between them: ", join(between))
       : !instead.empty() ? concat("These can follow ", before.name(), ": ", join(instead))
                          : concat("Nothing can follow ", before.name()));
}

}  // namespace

void check_chain(const std::vector<Model>& models) {
  require(!models.empty(), "a pipeline needs at least one model");
  for (std::size_t i = 0; i < models.size(); ++i) {
    require(models[i] != nullptr, "model ", i, " of the pipeline is null");
    if (i > 0 && !can_follow(*models[i], *models[i - 1])) refuse(*models[i], *models[i - 1]);
  }
}

int input_ears(const std::vector<Model>& models) {
  check_chain(models);
  return models[0]->role() == Role::cochlea ? models[0]->ears() : 0;
}

double working_rate(const std::vector<Model>& models, double input_fs) {
  check_sample_rate(input_fs);
  if (input_ears(models) == 0) return input_fs;  // only waveforms are resampled
  check_sound_rate(input_fs);
  double fs = input_fs;
  for (const Model& model : models) fs = model->working_rate(fs);
  return fs;
}

}  // namespace basilar
