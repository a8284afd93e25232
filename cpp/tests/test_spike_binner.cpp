// The spiking example's audio callback allocates nothing, from its first block on.
#include <numeric>

#include "../examples/spike_binner.h"
#include "support.h"

int main() {
  constexpr std::size_t kLargestBlock = 512;
  const std::vector<float> sound = noise(44100);
  SpikeBinner binner(44100, kLargestBlock);
  const long prepared = allocations();
  int bins = 0, spikes = 0;
  for (std::size_t first = 0, size = 0; first < sound.size(); first += size) {
    size = std::min(kLargestBlock - first % 509, sound.size() - first);
    binner.process({&sound[first], size}, [&](const SpikeBinner::Bin& counts) {
      ++bins, spikes += std::reduce(counts.begin(), counts.end());
    });
  }
  CHECK(allocations() == prepared);
  CHECK(bins == 97);
  CHECK(spikes > 10);
}
