#pragma once

#include <memory>
#include <vector>

#include "basilar/zilany2014.h"
#include "cochlea/zilany/kernel.h"
#include "pipeline/stage.h"
#include "runtime/aligned.h"

namespace basilar {

struct ToneTrial {
  double level_db = 0;  // SPL
  double cohc = 1, cihc = 1;
};

// Plays each channel its own tone at CF, and listens to a fibre of high spontaneous rate behind the
// 2014 synapse. This criterion reproduces the thresholds that the authors publish.
class Audiometer {
 public:
  Audiometer(Zilany2014::Species species, std::vector<double> cf, double fs);

  // Takes a trial for each CF.
  std::vector<bool> hears(const std::vector<ToneTrial>& trials);

 private:
  std::vector<double> firing_rates(const std::vector<ToneTrial>& trials);

  Zilany2014::Species species_;
  std::vector<double> cf_;
  double fs_;
  int samples_;
  // Tones at 0 dB SPL behind the middle ear, which is linear: [time][CF / kLanes].
  AlignedVector<ZilanyInput::Row> tones_;
  Model synapse_;
  std::unique_ptr<Design> synapse_design_;
  std::vector<double> resting_rates_;
};

}  // namespace basilar
