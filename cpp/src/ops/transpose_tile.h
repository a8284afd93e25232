// For *.simd.cpp files.
#pragma once

#include "runtime/simd.h"

namespace basilar {
namespace {

BASILAR_INLINE void transpose_tile(Vec (&tile)[kWidth]) {
#if defined(__AVX512F__)
  // xsimd has no shuffle form at this width. Shuffles within quarters come first; they are
  // cheapest.
  Vec next[kWidth];
  const auto pairs = [](auto body) BASILAR_INLINE_LAMBDA { unrolled<kWidth / 2>(body); };
  pairs([&](int i) BASILAR_INLINE_LAMBDA {
    next[2 * i] = _mm512_unpacklo_ps(tile[2 * i], tile[2 * i + 1]);
    next[2 * i + 1] = _mm512_unpackhi_ps(tile[2 * i], tile[2 * i + 1]);
  });
  pairs([&](int i) BASILAR_INLINE_LAMBDA {
    const int low = i / 2 * 4 + i % 2;
    tile[2 * i] = _mm512_shuffle_ps(next[low], next[low + 2], 0x44);
    tile[2 * i + 1] = _mm512_shuffle_ps(next[low], next[low + 2], 0xee);
  });
  pairs([&](int i) BASILAR_INLINE_LAMBDA {
    const int low = i / 4 * 8 + i % 4;
    next[low] = _mm512_shuffle_f32x4(tile[low], tile[low + 4], 0x88);
    next[low + 4] = _mm512_shuffle_f32x4(tile[low], tile[low + 4], 0xdd);
  });
  pairs([&](int i) BASILAR_INLINE_LAMBDA {
    tile[i] = _mm512_shuffle_f32x4(next[i], next[i + 8], 0x88);
    tile[i + 8] = _mm512_shuffle_f32x4(next[i], next[i + 8], 0xdd);
  });
#else
  xsimd::transpose(tile, tile + kWidth);
#endif
}

BASILAR_INLINE void load_transposed(const float* rows, std::ptrdiff_t stride, Vec (&tile)[kWidth]) {
  unrolled<kWidth>([&](int i) BASILAR_INLINE_LAMBDA {
    tile[i] = Vec::load_unaligned(rows);
    rows += stride;
    asm("" : "+r"(rows));  // or GCC would keep a pointer for each row, in memory
  });
  transpose_tile(tile);
}

}  // namespace
}  // namespace basilar
