// The summed firing rate of all channels and fibres, as an electrode far from them picks it up.
// Output: "rate", in spikes/s, with one channel. Ears and trials stay apart.
#pragma once

#include <string>
#include <vector>

#include "basilar/export.h"
#include "basilar/model.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

// Each list has one value, or one for each CF.
struct Population {
  // The output to sum, of the model before. By default its mean_rate, or else its main one.
  std::string input = {};
  // How many fibres the modelled ones stand for: all together, or those of one class.
  std::vector<double> fibers = {}, low = {}, medium = {}, high = {};
  // The parts of them that are left. The first multiplies the others.
  std::vector<double> survival = {1}, low_survival = {1}, medium_survival = {1},
                      high_survival = {1};
};

Model make_model(const Population& parameters);

}  // namespace basilar
BASILAR_PUBLIC_END
