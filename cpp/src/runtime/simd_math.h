// Exponentials and logarithms for inner loops: good to about 2e-7, with no special cases.
#pragma once

#include "runtime/simd.h"

namespace basilar {
namespace {

// For |x| < 126.
BASILAR_INLINE Vec fast_exp2(Vec x) {
  const Vec rounder(12582912.f + 127);  // leaves round(x) + 127 in the low bits of a sum
  const Vec shifted = x + rounder;
  const Vec f = x - (shifted - rounder), f2 = f * f;
  const Vec low = xsimd::fma(f, Vec(0.693146978f), Vec(1.f));
  const Vec middle = xsimd::fma(f, Vec(0.0555073374f), Vec(0.240222421f));
  const Vec high = xsimd::fma(f, Vec(0.00132647269f), Vec(0.00967151266f));
  const Vec power = xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::int32_t>(shifted) << 23);
  return power * xsimd::fma(xsimd::fma(high, f2, middle), f2, low);
}

// The whole number e, in the place of a float's exponent, that puts x / 2^e between √½ and √2.
BASILAR_INLINE IntVec exponent_bits(Vec x) {
  return (xsimd::bitwise_cast<std::int32_t>(x) - IntVec(0x3f3504f3)) & IntVec(-0x800000);
}

// log2(2^e (1 + f)), with e as exponent_bits gives it.
BASILAR_INLINE Vec log2_of_parts(IntVec exponent, Vec f) {
  constexpr float kTerms[] = {-0.145811516f, 0.234042296f, -0.248876889f, 0.28709871f,
                              -0.360239639f, 0.480923242f, -0.721352788f, 1.44269496f};
  Vec sum(kTerms[0]);
  unrolled<7>([&](auto k) BASILAR_INLINE_LAMBDA { sum = xsimd::fma(sum, f, Vec(kTerms[k + 1])); });
  return xsimd::fma(sum, f, xsimd::to_float(exponent >> 23));
}

// For x >= 0. Zero gives -127.
BASILAR_INLINE Vec fast_log2(Vec x) {
  const IntVec exponent = exponent_bits(x);
  const Vec scaled = xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::int32_t>(x) - exponent);
  return log2_of_parts(exponent, scaled - Vec(1.f));
}

// log2(1 + x) for -1 < x < 1e37. A small x keeps its digits.
BASILAR_INLINE Vec fast_log2_1p(Vec x) {
  const IntVec exponent = exponent_bits(x + Vec(1.f));
  const Vec scale = xsimd::bitwise_cast<float>(IntVec(0x3f800000) - exponent);
  return log2_of_parts(exponent, xsimd::fma(x, scale, scale - Vec(1.f)));
}

}  // namespace
}  // namespace basilar
