#include "pipeline/model.h"

namespace basilar {

std::string_view name_of(const Model& model) { return model->name(); }

Settings settings_of(const Model& model) {
  Settings settings;
  for (const Field& field : model->fields()) settings.emplace(field.name, field.value);
  return settings;
}

void declare_ears(int& ears, Fields& field) {
  field("ears", ears, "With 2, the input is (2, time) and every output has a leading axis of ears.",
        "", {1, 2});
}

void check_cf(const std::vector<double>& cf) {
  require_within("the number of channels", static_cast<double>(cf.size()), 1, kMaxChannels);
  for (std::size_t i = 0; i < cf.size(); ++i) {
    require_positive("a CF", cf[i]);
    if (i > 0) require(cf[i] >= cf[i - 1], "CFs must ascend, but ", cf[i], " follows ", cf[i - 1]);
  }
}

void multiply_fiber_runs(StageInfo& info, int fibers) {
  for (Port& port : info.ports) {
    for (FiberRun& run : port.fiber_runs) run.count *= fibers, run.stands_for = 1;
  }
}

double declare_random_trains(StageInfo& info, double fibers, int trials, int most) {
  const double trains = fibers * info.ears * trials;
  require(trains * info.channels <= most, info.channels * info.ears, " channels x ", fibers,
          " fibers x ", trials, " trials are more than ", most,
          " spike trains; make several calls with different seeds");
  info.random = info.cuts_trains = true;
  return trains;
}

}  // namespace basilar
