#pragma once

#include "basilar/fibers.h"
#include "pipeline/fields.h"
#include "pipeline/port.h"

namespace basilar {

// As a setting, "fibers" is one count or three.
void fiber_fields(FiberChoice& choice, Fields& field, Limits spont);
int count_fibers(const FiberChoice& choice);
std::vector<FiberRun> fiber_runs(const FiberChoice& choice);

// Where a fibre stands: `kind` is 0 to 2 in a population, and otherwise an index of `spont`.
struct FiberPlace {
  int kind;
  int index;  // among its kind
};

FiberPlace place_of(const FiberChoice& choice, int fiber);

// The spontaneous rate of a kind of fibre outside a population.
double given_spont(const FiberChoice& choice, int kind);

}  // namespace basilar
