// Which model may follow which, before a sample rate is known. Only the ports' kinds decide.
#pragma once

#include "pipeline/model.h"

namespace basilar {

// The port of `before` that feeds `model`: the main one if it can, or else the first that can.
std::optional<int> input_port(const ModelInterface& model, const ModelInterface& before);

// The model's ports, on the rate, channels and axes of the port `input` of `before`.
StageInfo continued(const ModelInterface& model, const StageInfo& before, int input);

// Refuses a caller's input that is labelled "model.output" and is of a kind that `model` cannot
// take.
void check_input(const ModelInterface& model, std::string_view output);

// A port's fibres. They are of unknown class if its model has changed their number without saying.
std::vector<FiberRun> fiber_runs_of(const StageInfo& info, const Port& port);

}  // namespace basilar
