// The release sites of all of a stage's fibres, and the outputs that depend on them.
#pragma once

#include "runtime/aligned.h"
#include "synapse/bruce2018/kernels.h"
#include "synapse/bruce2018/release_sites.h"
#include "synapse/fiber_group.h"

namespace basilar {

class SiteBank {
 public:
  // The spikes go to port 0; mean_rate, var_rate and redock to `first_signal` and the two after.
  SiteBank(const Relaxation& relaxation, const StageSetup& setup, int first_signal, int max_steps,
           int max_samples);

  bool wanted() const { return traced_ || spikes_wanted_; }

  // In the order of the groups. Where a signal is wanted, a lane has one fibre.
  void add(int group, int lane, TrainLabel label, std::uint32_t number, const Bruce2018Fiber& fiber,
           const StageSetup& setup);

  void run(int group, const FiberGroup& fibers, const SteppedRate& rate,
           const StageOutputs& outputs);

 private:
  struct Train {
    ReleaseSites sites;
    std::uint32_t number;
    int lane;
  };
  struct alignas(64) Group {
    double sums[kLanes];  // of the rate before the block's first step
    float t_abs[kLanes], t_rel[kLanes];
    int first_train, trains;
  };

  void trace(const Train& train, const SteppedRate& rate, std::int64_t until);
  void run_trains(std::span<Train> trains, const RateLane* lanes, const SteppedRate& rate,
                  std::vector<Firing>* spikes);

  const Relaxation& relaxation_;
  int first_signal_;
  bool traced_, spikes_wanted_;
  int traced_samples_[kLanes];  // of the block
  std::vector<Train> trains_;
  AlignedVector<Group> groups_;
  RateSums sums_;
  AlignedVector<float> redock_, mean_, variance_;
  void (*analytic_rates_)(const AnalyticJob&) = BASILAR_SELECT(analytic_rates);
};

}  // namespace basilar
