#include "synapse/bruce2018/kernels.h"

#include <numbers>

#include "runtime/simd_math.h"

namespace basilar {
namespace {

constexpr float kOctaves = std::numbers::log2e;  // in a factor of e

// exp(x) - 1 for x up to 80. A small x keeps its digits.
BASILAR_INLINE Vec growth(Vec x) {
  constexpr float kTerms[] = {1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1};
  Vec series(1.f / 720);
  unrolled<5>([&](auto k)
                  BASILAR_INLINE_LAMBDA { series = xsimd::fma(series, x, Vec(kTerms[k])); });
  const Vec power = fast_exp2(kOctaves * xsimd::max(x, Vec(-80.f)));
  return xsimd::select(xsimd::abs(x) < 0.25f, series * x, power - 1.f);
}

template <int Mapping>
BASILAR_INLINE Vec mapped(Vec volts) {
  if constexpr (Mapping == 1) {
    // ln((1 + exp(x)) / 2), from an exponential that cannot overflow.
    const Vec x = 1165.f * volts, fall = 0.5f * growth(-xsimd::abs(x));
    return 0.00172f * xsimd::fma(fast_log2_1p(fall), Vec(1 / kOctaves), xsimd::max(x, Vec(0.f)));
  } else if constexpr (Mapping == 2) {
    return xsimd::min(Vec(30.f), 0.001268f * growth(xsimd::min(747.9f * volts, Vec(20.f))));
  } else if constexpr (Mapping == 3) {
    const Vec rise = growth(xsimd::min(749.69f * volts, Vec(30.f)));
    return (787.77f / 788.77f) * rise / (rise + 788.77f);
  } else {
    return volts;
  }
}

template <int Mapping>
void map_block(const MappingJob job) {
  for (int n = 0; n < job.samples; ++n) {
    float* row = job.volts.data + n * job.volts.stride;
    for (int lane = 0; lane < job.channels; lane += kWidth) {
      const Vec w = mapped<Mapping>(load(row + lane));
      store(row + lane, w * fast_exp2(-0.1f * fast_log2(xsimd::abs(w))));
    }
  }
}

// The variance of the time between releases, times the rate squared, for chi = rate * redock.
BASILAR_INLINE Vec release_variance(Vec chi) {
  // Powers of chi would overflow, so all are taken over powers of chi + 4.
  constexpr float kTerms[] = {5.5f, 82, 664, 3392, 10624, 20992, 22528, 12288};
  const Vec whole = chi + 4.f, unit = 1.f / whole, part = chi * unit;
  Vec numerator(3.f / 16), power(1.f);
  unrolled<8>([&](auto k) BASILAR_INLINE_LAMBDA {
    power *= unit;
    numerator = xsimd::fma(numerator, part, kTerms[k] * power);
  });
  const Vec denominator =
      xsimd::fma(xsimd::fma(Vec(3.f), part, 40.f * unit), part, 48.f * unit * unit);
  return whole * whole * numerator / denominator;
}

}  // namespace

template <>
void map_volts<kIsa>(const MappingJob& job) {
  unrolled<4>([&](auto mapping) {
    if (job.mapping == mapping) map_block<mapping>(job);
  });
}

template <>
void analytic_rates<kIsa>(const AnalyticJob& given) {
  const AnalyticJob job = given;
  for (int lane = 0; lane < job.fibers; lane += kWidth) {
    const Vec t_abs = load(job.t_abs + lane), t_rel = load(job.t_rel + lane);
    for (int at = lane; at < job.samples * kLanes; at += kLanes) {
      const Vec rate = load(job.rate + at), chi = rate * load(job.redock + at);
      const Vec relative = t_rel * xsimd::min(rate, Vec(100.f));
      const Vec speed =
          1.f / (xsimd::fma(rate, t_abs, relative) + xsimd::fma(chi, Vec(0.25f), Vec(1.f)));
      const Vec mean = rate * speed;
      store(job.mean + at, mean);
      if (!job.variance) continue;
      store(job.variance + at,
            mean * speed * speed * xsimd::fma(relative, relative, release_variance(chi)));
    }
  }
}

}  // namespace basilar
