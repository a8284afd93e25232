// The stages that the pipeline puts behind a kept signal. Each is fed by `port` of `source`.
#pragma once

#include <memory>

#include "basilar/frames.h"
#include "basilar/model.h"
#include "pipeline/fields.h"
#include "pipeline/stage.h"

namespace basilar {

void declare_fields(Frames& frames, Fields& field);
// Refuses frames of many seconds of which the longest clip has none: they were meant as
// milliseconds.
void check_fits(const Frames& frames, double seconds);

// The same frames as a model, which the plan puts before one that takes frames.
Model frames_model(const Frames& frames);

std::unique_ptr<Design> design_frames(const Frames& frames, const StageInfo& source, int port);
std::unique_ptr<Design> design_downsampler(double fs, const StageInfo& source, int port,
                                           bool allow_negative);

}  // namespace basilar
