// Stands in for an audio driver: float32 samples at 16 kHz come from standard input.
#include <cstdio>
#include <exception>

#include "spike_binner.h"

int main() try {
  std::array<float, 128> block;
  SpikeBinner binner(16000, block.size());
  while (const std::size_t size = std::fread(block.data(), sizeof(float), block.size(), stdin)) {
    binner.process({block.data(), size}, [](const SpikeBinner::Bin& counts) {
      for (int count : counts) std::printf("%d ", count);  // a network would take a step here
      std::printf("\n");
    });
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
