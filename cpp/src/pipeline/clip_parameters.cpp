#include "pipeline/clip_parameters.h"

#include "runtime/error.h"

namespace basilar {
namespace {

std::vector<ClipParameter> list_parameters(const Plan& plan) {
  std::vector<ClipParameter> all;
  for (const PlanNode& node : plan.nodes) {
    for (const std::string& name : node.info().clip_parameters) {
      all.push_back({name, node.info().ears, node.info().channels});
    }
  }
  return all;
}

}  // namespace

std::vector<ClipParameter> Pipeline::clip_parameters() const { return list_parameters(*plan_); }

void check_parameters(const Plan& plan, ClipPointers<const float> values) {
  if (values.empty()) return;
  const std::vector<ClipParameter> all = list_parameters(plan);
  require(values.size() == all.size(), "the pipeline has ", all.size(),
          " parameters that a clip may set, not ", values.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    for (int i = 0; values[k] && i < all[k].ears * all[k].channels; ++i) {
      require_within(all[k].name, values[k][i], 0, 1);
    }
  }
}

}  // namespace basilar
