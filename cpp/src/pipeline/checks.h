// What a pipeline asks of its caller's buffers, checked before any state changes.
#pragma once

#include <span>

#include "pipeline/plan.h"
#include "runtime/error.h"

namespace basilar {

// Checks the samples of one clip or stream. How they are cut into blocks never changes the verdict.
class InputCheck {
 public:
  // The level of the whole sound is judged with its `last` block: until then, quiet may follow.
  void admit(const Plan& plan, const Input& input, bool last);

  std::int64_t samples() const { return samples_; }

 private:
  // Sums of squares of one ear, in whole Pa², which add up alike in any order.
  struct Energy {
    std::int64_t whole = 0;
    std::int64_t this_second = 0;
  };

  void add_energy(std::span<const float> samples, bool faint, double fs, Energy& energy) const;

  std::int64_t samples_ = 0;
  std::array<Energy, 2> energy_ = {};
};

// `columns(output)` is how many each signal will get.
template <class Columns>
void check_destinations(const Plan& plan, std::span<const Destination> destinations,
                        Columns columns) {
  require(destinations.size() == plan.outputs.size(), "the pipeline has ", plan.outputs.size(),
          " outputs but got ", destinations.size(), " destinations");
  for (int output = 0; output < std::ssize(destinations); ++output) {
    const auto& [data, row_stride, spikes] = destinations[output];
    const OutputInfo& info = plan.outputs[output];
    if (info.spikes) {
      require(spikes, info.name, " needs a vector for its spikes");
    } else if (const std::int64_t count = columns(output)) {
      require(data && row_stride >= count, info.name, " needs rows of ", count, " floats");
    }
  }
}

}  // namespace basilar
