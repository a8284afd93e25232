// The audio callback of the examples allocates nothing, from its first block on.
#include <cmath>

#include "../examples/sparse_effect.h"
#include "support.h"

int main() {
  constexpr std::size_t kLargestBlock = 512;
  std::vector<float> sound = noise(48000), out(sound.size());
  std::fill(sound.begin() + 20000, sound.begin() + 30000, 0.0f);
  const long at_start = allocations();
  SparseEffect effect(basilar::live_dictionary(48000), kLargestBlock);
  const long prepared = allocations();
  CHECK(prepared > at_start);

  std::size_t spikes = 0;
  for (std::size_t first = 0, size = 0; first < sound.size(); first += size) {
    size = std::min(kLargestBlock - first % 509, sound.size() - first);
    spikes += effect.process({&sound[first], size}, {&out[first], size});
  }
  CHECK(allocations() == prepared);
  CHECK(spikes > 1000);

  sound[3] = NAN;
  CHECK(effect.process({sound.data(), 64}, {out.data(), 64}) == 0);
  CHECK(effect.process({&sound[64], 512}, {out.data(), 512}) > 0);
}
