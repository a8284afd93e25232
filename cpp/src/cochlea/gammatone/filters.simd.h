// For *.simd.cpp files.
#pragma once

#include "cochlea/gammatone/kernel.h"
#include "runtime/simd.h"

namespace basilar {
namespace {

// One vector of channels, in registers.
struct Filters {
  Vec gain, keep, pull, real, imag;
  Vec y[4], v[4];

  BASILAR_INLINE void read(const GammatoneLanes& lanes, int lane) {
    gain = load(lanes.gain + lane), keep = load(lanes.keep + lane), pull = load(lanes.pull + lane);
    real = load(lanes.real + lane), imag = load(lanes.imag + lane);
    unrolled<4>([&](auto k) BASILAR_INLINE_LAMBDA {
      y[k] = load(lanes.y[k] + lane), v[k] = load(lanes.v[k] + lane);
    });
  }

  BASILAR_INLINE void write(GammatoneLanes& lanes, int lane) const {
    unrolled<4>([&](auto k) BASILAR_INLINE_LAMBDA {
      store(lanes.y[k] + lane, y[k]), store(lanes.v[k] + lane, v[k]);
    });
  }

  BASILAR_INLINE void step(Vec sound) {
    unrolled<4>([&](auto k) BASILAR_INLINE_LAMBDA {
      Vec drive, moved = y[k] + v[k];
      if constexpr (k == 0) {
        drive = gain * sound;
      } else {
        drive = v[k - 1], moved += y[k - 1];
      }
      v[k] = xsimd::fma(keep, v[k], xsimd::fnma(pull, y[k], drive));
      y[k] = moved;
    });
  }
};

// Calls run(each) for a few vectors of channels at a time. each(body) calls body(filters, lane).
template <class Run>
BASILAR_INLINE void with_filters(const GammatoneJob& job, Run run) {
  in_vector_groups<kRegisters / 16>(
      job.channels, [&](auto vectors, int first) BASILAR_INLINE_LAMBDA {
        Filters filters[vectors];
        const auto each = [&](auto body) BASILAR_INLINE_LAMBDA {
          unrolled<vectors>([&](auto i)
                                BASILAR_INLINE_LAMBDA { body(filters[i], first + i * kWidth); });
        };
        each([&](Filters& f, int lane)
                 BASILAR_INLINE_LAMBDA { f.read(job.lanes[lane / kLanes], lane % kLanes); });
        run(each);
        each([&](Filters& f, int lane)
                 BASILAR_INLINE_LAMBDA { f.write(job.lanes[lane / kLanes], lane % kLanes); });
      });
}

template <GammatoneForm Form>
BASILAR_INLINE Vec mix(const Vec (&w)[4]) {
  if constexpr (Form == GammatoneForm::slaney) return w[3];
  return xsimd::fma(Vec(6.f), w[3] - w[2], w[1]);
}

}  // namespace
}  // namespace basilar
