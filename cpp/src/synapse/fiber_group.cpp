#include "synapse/fiber_group.h"

#include <cstring>

#include "runtime/error.h"

namespace basilar {

void FiberPlanes::shape(std::vector<Port>& ports) const {
  ports[0].fibers = fibers;
  for (Port& signal : std::span(ports).subspan(1)) {
    signal.leading = {ears, trials, fibers}, signal.trials = trials, signal.non_negative = true;
    std::erase(signal.leading, 1);
  }
}

void FiberPlanes::check_room(const StageSetup& setup, int max_given) const {
  constexpr double kMaxValues = 1 << 28;
  const double most = kMaxValues / max_given / padded(std::ssize(setup.channels));
  require(!wants_signals(setup.wanted) || 1.0 * ears * trials * fibers <= most,
          "a signal for each of ", 1.0 * ears * trials * fibers,
          " fibers and trials at every CF needs too much memory; ",
          "keep only spikes, or ask for at most ", std::floor(most), " in a call");
}

bool FiberGroup::is_together() const {
  bool together = count == kLanes;
  for (int lane = 1; lane < count; ++lane) together &= columns[lane] == columns[0] + lane;
  return together;
}

void FiberGroup::scatter(const float* tile, int samples, const Block& output) const {
  if (!output.data) return;
  const bool together = is_together();
  for (int n = 0; n < samples; ++n, tile += kLanes) {
    float* row = output.data + n * output.stride;
    if (together) {
      std::memcpy(row + columns[0], tile, kLanes * sizeof(float));
    } else {
      for (int lane = 0; lane < count; ++lane) row[columns[lane]] = tile[lane];
    }
  }
}

void FiberGroup::gather(const Block& output, int samples, float* tile) const {
  const bool together = is_together();
  for (int n = 0; n < samples; ++n, tile += kLanes) {
    const float* row = output.data + n * output.stride;
    if (together) {
      std::memcpy(tile, row + columns[0], kLanes * sizeof(float));
    } else {
      for (int lane = 0; lane < count; ++lane) tile[lane] = row[columns[lane]];
    }
  }
}

}  // namespace basilar
