// The vector types of a *.simd.cpp file, which is compiled once for each instruction set.
//
// The linker keeps one copy of an inline function or template for the whole program, and the
// AVX-512 copy would crash an older processor. So such a file keeps its helpers in an unnamed
// namespace, takes plain structs and pointers, and uses no standard containers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// GCC 12 warns about the deliberately undefined registers in its own AVX-512 header.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "runtime/dispatch.h"

#define BASILAR_INLINE [[gnu::always_inline]] inline
#define BASILAR_INLINE_LAMBDA __attribute__((always_inline))

namespace basilar {
namespace {

constexpr Isa kIsa = Isa::BASILAR_ISA;

#if defined(__AVX512F__)
using Arch = xsimd::avx512bw;
#elif defined(__AVX2__)
using Arch = xsimd::fma3<xsimd::avx2>;
#elif defined(__x86_64__)
using Arch = xsimd::sse2;
#else
using Arch = xsimd::neon64;
#endif

using Vec = xsimd::batch<float, Arch>;
using IntVec = xsimd::batch<std::int32_t, Arch>;
using DoubleVec = xsimd::batch<double, Arch>;

constexpr int kWidth = static_cast<int>(Vec::size);
[[maybe_unused]] constexpr int kRegisters = kIsa == Isa::avx512 || kIsa == Isa::neon ? 32 : 16;

BASILAR_INLINE Vec load(const float* aligned) { return Vec::load_aligned(aligned); }
BASILAR_INLINE void store(float* aligned, Vec value) { value.store_aligned(aligned); }

// Calls body(i) for the compile-time constants i = 0 .. Count - 1, which keeps arrays in registers.
template <int Count, class Body>
BASILAR_INLINE void unrolled(Body body) {
  [&]<int... I>(std::integer_sequence<int, I...>) BASILAR_INLINE_LAMBDA {
    (body(std::integral_constant<int, I>{}), ...);
  }(std::make_integer_sequence<int, Count>{});
}

// Covers `lanes` lanes with calls of body(vectors, first_lane), where `vectors` is a compile-time
// constant of at most Most. Several vectors at a time hide the latency of a recursion.
template <int Most, class Body>
BASILAR_INLINE void in_vector_groups(int lanes, Body body, int first = 0) {
  for (; first + (Most - 1) * kWidth < lanes; first += Most * kWidth) {
    body(std::integral_constant<int, Most>{}, first);
  }
  if constexpr (Most > 1) in_vector_groups<Most - 1>(lanes, body, first);
}

}  // namespace
}  // namespace basilar
