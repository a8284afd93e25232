#include "ops/fourier.h"

#include <cmath>
#include <numbers>

namespace basilar {

std::vector<float> make_twiddles(int size) {
  std::vector<double> angles(size / 2);
  std::vector<float> twiddles;
  for (int block = 0; block < size / 2; ++block) {
    angles[block] = (angles[block / 2] + block % 2 * std::numbers::pi) / 2;
    twiddles.push_back(static_cast<float>(std::cos(angles[block])));
    twiddles.push_back(static_cast<float>(std::sin(angles[block])));
  }
  return twiddles;
}

}  // namespace basilar
