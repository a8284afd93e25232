// What the forward and the backward kernel share.
#pragma once

#include "cochlea/zilany/kernel.h"
#include "runtime/simd_math.h"

namespace basilar {
namespace {

using Tile = Vec[kZilanyTile];
using Tape = ZilanyTape<Vec>;

// One vector of channels.
struct Lanes {
  ZilanyLanes& all;
  const ZilanyInput* input;
  int lane;

  BASILAR_INLINE Vec operator[](int row) const { return load(all.coefficients[row] + lane); }
  BASILAR_INLINE Vec pressure(int n) const { return load(input->rows[n + 1].pressure + lane); }
  BASILAR_INLINE Vec step(int n) const { return load(input->rows[n + 1].step + lane); }
};

BASILAR_INLINE Lanes lanes_at(const ZilanyJob& job, int channel) {
  const int group = channel / kLanes;
  return {job.lanes[group], job.input + (job.same_input ? 0 : group), channel % kLanes};
}

BASILAR_INLINE Tape& tape_at(const ZilanyJob& job, int channel) {
  return static_cast<Tape*>(job.tape)[channel / kWidth];
}

// The gain that keeps the control filter's response at CF fixed, and its group delay in samples.
struct ControlGain {
  Vec fresh, delay;
};

BASILAR_INLINE ControlGain control_gain(Lanes c, Vec d) {
  const Vec squared = xsimd::fma(d * d, c[kSlant], Vec(1.f));
  return {xsimd::sqrt(squared), d * c[kGroupDelay] / squared};
}

constexpr float kDecayingShare = 0.95f;

BASILAR_INLINE Vec opening_of(Lanes c, Vec decayed) {
  return xsimd::max(xsimd::fma(decayed, Vec(kDecayingShare), c[kFloor]), Vec(0.f));
}

// The zero that holds the phase at CF fixed.
struct Zero {
  Vec value, by_tau;
};

BASILAR_INLINE Zero zero_at(Lanes c, Vec tau) {
  const Vec sum = tau + c[kMiddleTau], place = (tau - c[kMiddleTau]) / sum;
  Vec zero = c[kZero], slope(0.f);
  unrolled<kZeroDegree>([&](auto k) BASILAR_INLINE_LAMBDA {
    slope = xsimd::fma(slope, place, zero);
    zero = xsimd::fma(zero, place, c[kZero + 1 + k]);
  });
  return {zero, xsimd::fnma(slope, place, slope) / sum};
}

constexpr int kPole[] = {0, 1, 2, 0, 2};  // of each section

struct Tuning {
  Vec newer, older, level;  // the zeros: weights of u[n], u[n-1] and x[n-1]
  Vec gain[3], spring[3], friction[3], scale[3];
};

// The zeros' weights are a quarter of the paper's, which leaves one factor of 4 for all terms.
BASILAR_INLINE Tuning tune(Lanes c, Vec rate, Vec zero) {
  Tuning t;
  t.newer = xsimd::fma(zero, Vec(0.25f), Vec(0.25f));
  t.older = xsimd::fnma(zero, Vec(0.25f), Vec(0.25f));
  t.level = zero;
  unrolled<3>([&](auto k) BASILAR_INLINE_LAMBDA {
    const Vec sigma = k == 0 ? rate : rate + c[kDamping + k];
    const Vec squared = xsimd::fma(sigma, sigma, c[kFrequencySquared + k]);
    const Vec scale = Vec(4.f) / xsimd::fma(sigma, Vec(2.f), squared + Vec(1.f));
    t.gain[k] = scale * c[kSectionGain + k], t.spring[k] = scale * squared;
    t.friction[k] = scale * sigma, t.scale[k] = scale;
  });
  return t;
}

BASILAR_INLINE Tuning c2_tuning(Lanes c) {
  return tune(c, Vec(1.f) / c[kMinTau], zero_at(c, c[kMinTau]).value);
}

// Fills the first `channels` lanes of the output, each from its own place in the ring.
void read_delayed(const ZilanyJob& job, Lanes c, int channels, float* output,
                  std::ptrdiff_t stride) {
  const LaneRing ring = c.all.delayed;
  for (int i = 0; i < kWidth && i < channels; ++i) {
    const float* column = ring.data + c.lane + i;
    const std::uint32_t start = (job.time - c.all.delay[c.lane + i]) & ring.mask;
    const int to_end = static_cast<int>(ring.mask + 1 - start);
    float* to = output + i;
    const auto copy = [&](const float* from, int count) BASILAR_INLINE_LAMBDA {
#pragma GCC unroll 8
      for (int n = 0; n < count; ++n, to += stride) {
        *to = from[n * kLanes];
        asm("" : "+r"(to));  // or GCC would gather vectors, only to take them apart
      }
    };
    copy(column + start * kLanes, to_end < job.samples ? to_end : job.samples);
    copy(column, job.samples - to_end);
  }
}

}  // namespace
}  // namespace basilar
