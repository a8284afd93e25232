#include "pipeline/chain.h"

#include <algorithm>

#include "basilar/pipeline.h"
#include "ops/samples.h"
#include "runtime/text.h"

namespace basilar {
namespace {

bool takes(const ModelInterface& model, Kind kind) {
  return std::ranges::count(model.takes(), kind) > 0;
}

std::vector<Port> present_ports(const ModelInterface& model) {
  std::vector<Port> ports = model.ports();
  std::erase_if(ports, [](const Port& port) { return !port.present; });
  return ports;
}

int main_port(const std::vector<Port>& ports) {
  return static_cast<int>((std::ranges::find(ports, true, &Port::main) - ports.begin()) %
                          ports.size());
}

// By the first kind that the model takes.
std::string_view need_of(const ModelInterface& model) {
  constexpr std::string_view kNeeds[] = {"sound, so it must come first",
                                         "a cochlea's output",
                                         "a hair cell's potential",
                                         "a synapse's rate",
                                         "spikes",
                                         "an image",
                                         "the frames of a cochlea's or a synapse's signal",
                                         "a cochlea's or a synapse's signal"};
  return kNeeds[static_cast<int>(model.takes()[0])];
}

[[noreturn]] void refuse(const ModelInterface& model, const ModelInterface& before) {
  std::vector<std::string> between, instead;
  for (const std::string& name : model_names()) {
    const Model other = make_model(name);
    if (!input_port(*other, before)) continue;
    instead.push_back(name);
    if (input_port(model, *other)) between.push_back(name);
  }
  fail(model.name(), " cannot follow ", before.name(), ": it takes ", need_of(model), ". ",
       !between.empty()   ? concat("Put one of these between them: ", join(between))
       : !instead.empty() ? concat("These can follow ", before.name(), ": ", join(instead))
                          : concat("Nothing can follow ", before.name()));
}

}  // namespace

std::optional<int> input_port(const ModelInterface& model, const ModelInterface& before) {
  const std::vector<Port> ports = present_ports(before);
  for (std::string_view name : model.preferred_inputs()) {
    const auto port = std::ranges::find(ports, name, &Port::name);
    if (port != ports.end() && takes(model, port->kind)) return port - ports.begin();
  }
  if (takes(model, ports[main_port(ports)].kind)) return main_port(ports);
  for (int port = 0; port < std::ssize(ports); ++port) {
    if (takes(model, ports[port].kind)) return port;
  }
  return std::nullopt;
}

StageInfo continued(const ModelInterface& model, const StageInfo& before, int input) {
  StageInfo info = {.fs = before.fs,
                    .start = before.start,
                    .channels = before.channels,
                    .cf = before.cf,
                    .ears = before.ears,
                    .ports = present_ports(model),
                    .input = input};
  info.main = main_port(info.ports);
  for (Port& port : info.ports) {
    port.fiber_runs = before.ports[input].fiber_runs;
    if (port.kind == Kind::spikes) continue;
    port.leading = before.ports[input].leading, port.trials = before.ports[input].trials;
    if (before.ports[input].kind == Kind::spikes && before.ears == 2) port.leading = {2};
  }
  return info;
}

std::vector<FiberRun> fiber_runs_of(const StageInfo& info, const Port& port) {
  const int lags = std::max<int>(1, std::ssize(port.lags));
  const int fibers =
      port.kind == Kind::spikes ? port.fibers : port.planes() / info.ears / port.trials / lags;
  int listed = 0;
  for (const FiberRun& run : port.fiber_runs) listed += run.count;
  return listed == fibers ? port.fiber_runs : std::vector<FiberRun>{{.count = fibers}};
}

void check_input(const ModelInterface& model, std::string_view output) {
  const std::vector<std::string_view> words = split(output, '.');
  if (words.size() != 2 || std::ranges::count(model_names(), words[0]) == 0) return;
  for (const Port& port : make_model(words[0])->ports()) {
    // Alone, a synapse is not calibrated, and so takes a signal of any sort in its own unit.
    const bool as_motion = port.kind == Kind::other && takes(model, Kind::motion);
    require(port.name != words[1] || takes(model, port.kind) || as_motion, model.name(), " takes ",
            need_of(model), ", and ", output, " is none");
  }
}

void check_chain(const std::vector<Model>& models) {
  require(!models.empty(), "a pipeline needs at least one model");
  for (std::size_t i = 0; i < models.size(); ++i) {
    require(models[i] != nullptr, "model ", i, " of the pipeline is null");
    if (i > 0 && !input_port(*models[i], *models[i - 1])) refuse(*models[i], *models[i - 1]);
  }
}

int input_ears(const std::vector<Model>& models) {
  check_chain(models);
  int ears = 0;
  for (const Model& model : models) {
    if (!takes(*model, Kind::sound)) break;
    ears = std::max(ears, model->ears());
  }
  return ears;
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
