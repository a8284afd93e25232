// The stages that the pipeline puts behind a kept signal. Each is fed by `port` of `source`.
#pragma once

#include <memory>

#include "basilar/frames.h"
#include "core/stage.h"

namespace basilar {

std::unique_ptr<Design> design_frames(const Frames& frames, const StageInfo& source, int port);
std::unique_ptr<Design> design_downsampler(double fs, const StageInfo& source, int port,
                                           bool allow_negative);

}  // namespace basilar
