// For *.simd.cpp files that run fibres from event to event.
//
// A fibre's state is a record of whole cache lines. Whichever fibres have an event are brought into
// the lanes of a vector by transposing their records, so all lanes work however rare events are.
#pragma once

#include <numbers>

#include "ops/transpose_tile.h"
#include "runtime/simd_math.h"

namespace basilar {
namespace {

using Mask = Vec::batch_bool_type;
using WordVec = xsimd::batch<std::uint32_t, Arch>;

// `Lanes` has a vector for each word of a `Record`.
template <class Lanes, class Record>
BASILAR_INLINE void load_records(const Record* records, const int* indices, Lanes& lanes) {
  constexpr int kWords = sizeof(Lanes) / sizeof(Vec);
  unrolled<(kWords + kWidth - 1) / kWidth>([&](auto part) BASILAR_INLINE_LAMBDA {
    Vec tile[kWidth];
    unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
      tile[i] = load(reinterpret_cast<const float*>(records + indices[i]) + part * kWidth);
    });
    transpose_tile(tile);
    unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
      constexpr int kWord = part * kWidth + i;
      if (kWord < kWords) store(reinterpret_cast<float*>(&lanes) + kWord * kWidth, tile[i]);
    });
  });
}

template <class Lanes, class Record>
BASILAR_INLINE void store_records(const Lanes& lanes, Record* records, const int* indices) {
  constexpr int kWords = sizeof(Lanes) / sizeof(Vec);
  unrolled<(kWords + kWidth - 1) / kWidth>([&](auto part) BASILAR_INLINE_LAMBDA {
    Vec tile[kWidth];
    unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
      constexpr int kWord = part * kWidth + i;
      tile[i] =
          kWord < kWords ? load(reinterpret_cast<const float*>(&lanes) + kWord * kWidth) : Vec(0.f);
    });
    transpose_tile(tile);
    unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
      store(reinterpret_cast<float*>(records + indices[i]) + part * kWidth, tile[i]);
    });
  });
}

// The finalizer of MurmurHash3 (Appleby 2011).
BASILAR_INLINE WordVec scrambled(WordVec x) {
  x = (x ^ (x >> 16)) * WordVec(0x85EBCA6B);
  x = (x ^ (x >> 13)) * WordVec(0xC2B2AE35);
  return x ^ (x >> 16);
}

// Each lane's next number, above 0 and at most 1. Only the lanes that are `drawing` move on, so a
// fibre's numbers do not depend on its neighbours.
BASILAR_INLINE Vec uniform(IntVec& counter, IntVec key, Mask drawing) {
  counter = xsimd::select(xsimd::batch_bool_cast<std::int32_t>(drawing), counter + 1, counter);
  const WordVec bits = scrambled(scrambled(xsimd::bitwise_cast<std::uint32_t>(counter)) ^
                                 xsimd::bitwise_cast<std::uint32_t>(key));
  return xsimd::fma(xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(bits >> 1)), Vec(0x1p-31f),
                    Vec(0x1p-32f));
}

// Never 0.
BASILAR_INLINE Vec exponential(IntVec& counter, IntVec key, Mask drawing) {
  return xsimd::fnma(Vec(std::numbers::ln2), fast_log2(uniform(counter, key, drawing)), Vec(1e-8f));
}

BASILAR_INLINE Vec one_if(Mask condition) { return xsimd::select(condition, Vec(1.f), Vec(0.f)); }

// Toward zero, for |x| < 2^31.
BASILAR_INLINE Vec whole(Vec x) { return xsimd::to_float(xsimd::to_int(x)); }

}  // namespace
}  // namespace basilar
