#include "runtime/simd.h"
#include "synapse/power_law/noise_kernel.h"

namespace basilar {
namespace {

// Box and Muller (1958).
BASILAR_INLINE void draw_normals(Random& random, float* normals) {
  alignas(64) float radius[kLanes], angle[kLanes];
  for (int j = 0; j < kLanes; ++j) {
    const std::uint64_t bits = random.bits();
    radius[j] = static_cast<float>(static_cast<std::int32_t>(bits >> 33));
    angle[j] = static_cast<float>(static_cast<std::int32_t>(bits & 0xFFFFFF));
  }
  for (int j = 0; j < kLanes; j += kWidth) {
    const Vec exponential = -xsimd::log((load(radius + j) + 0.5f) * 0x1p-31f);
    const Vec cosine = xsimd::cos(load(angle + j) * (3.14159265f * 0x1p-24f));
    store(normals + j, xsimd::sqrt(2.f * exponential) * cosine);
  }
}

void draw(const NoiseDesign& design, FiberNoise& fiber, const double* scale) {
  alignas(64) float normals[kLanes];
  draw_normals(fiber.random, normals);
  double sum = 0;
  for (int j = 0; j < kLanes; ++j) {
    fiber.processes[j] = design.memory[j] * fiber.processes[j] + scale[j] * normals[j];
  }
  for (const double process : fiber.processes) sum += process;
  __builtin_memmove(fiber.draws, fiber.draws + 1, sizeof fiber.draws - sizeof(float));
  fiber.draws[kNoiseTaps - 1] = static_cast<float>(sum);
}

BASILAR_INLINE float next_value(const NoiseDesign& design, FiberNoise& fiber) {
  const int knot = fiber.knot++;
  if (knot < 0) return 0;
  if (knot == 0) {
    for (int i = 0; i <= kKaiserSincReach; ++i) {
      draw(design, fiber, i == 0 ? design.deviation : design.renewal);
    }
  } else if (knot == kKnotsPerDraw) {
    draw(design, fiber, design.renewal);
    fiber.knot = 1;
  }
  const float* taps = design.taps[fiber.knot - 1];
  using Four = float __attribute__((vector_size(16)));
  Four sums = {};
  for (int tap = 0; tap < kNoiseTaps; tap += 4) {
    Four weights, draws;  // neither is aligned
    __builtin_memcpy(&weights, taps + tap, sizeof weights);
    __builtin_memcpy(&draws, fiber.draws + tap, sizeof draws);
    sums += weights * draws;
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

}  // namespace

template <>
void next_noise<kIsa>(const NoiseDesign& design, FiberNoise* fibers, int count, float* values) {
  for (int i = 0; i < count; ++i) values[i] = next_value(design, fibers[i]);
}

}  // namespace basilar
