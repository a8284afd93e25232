// The parameters that each clip of a call may set for itself, and that gradients reach.
#pragma once

#include <span>

#include "pipeline/plan.h"

namespace basilar {

// A pointer for each of Pipeline::clip_parameters(), or none at all.
template <class T>
using ClipPointers = std::span<T* const>;

void check_parameters(const Plan& plan, ClipPointers<const float> values);

// Those of the pointers that belong to one node.
template <class T>
StageParameters<T> parameters_of(const Plan& plan, int node, ClipPointers<T> all) {
  StageParameters<T> own = {};
  if (all.empty()) return own;
  for (int before = 0; before < node; ++before) {
    all = all.subspan(plan.nodes[before].info().clip_parameters.size());
  }
  std::copy_n(all.begin(), plan.nodes[node].info().clip_parameters.size(), own.begin());
  return own;
}

}  // namespace basilar
