#include "spikes/kernel.h"

#include "runtime/simd.h"

namespace basilar {
namespace {

// Makes a candidate certain, yet leaves the sum of hazards its precision whatever the rate.
constexpr float kMaxHazard = 32;

BASILAR_INLINE Vec expected_events(const SpikeCoefficients& k, Vec rate) {
  return xsimd::max(rate, Vec(0.f)) * k.period;
}

BASILAR_INLINE Vec hazard(SpikeLaw law, Vec x) {
  // x / (1 - x) is a cheap bound on -ln(1 - x).
  if (law == SpikeLaw::zhang) x /= xsimd::max(1.f - x, Vec(0.5f / kMaxHazard));
  return xsimd::min(x, Vec(kMaxHazard));
}

// 1 - exp(-h). The series serves all ordinary rates, to 2e-7.
BASILAR_INLINE Vec chance_of_event(Vec h) {
  Vec series = xsimd::fnma(h, Vec(1.f / 120), Vec(1.f / 24));
  series = xsimd::fnma(h, xsimd::fnma(h, series, Vec(1.f / 6)), Vec(0.5f));
  series = h * xsimd::fnma(h, series, Vec(1.f));
  const auto large = h > 0.125f;
  return xsimd::any(large) ? xsimd::select(large, 1.f - xsimd::exp(-h), series) : series;
}

BASILAR_INLINE Vec uniform(const std::int32_t* bits) {
  return (xsimd::to_float(IntVec::load_aligned(bits)) + 0.5f) * 0x1p-31f;
}

}  // namespace

template <>
void sum_hazards<kIsa>(const SpikeCoefficients& coefficients, const HazardJob& given) {
  const SpikeCoefficients k = coefficients;
  const HazardJob job = given;
  constexpr int kHalf = kWidth / 2;
  DoubleVec sums[kLanes / kHalf];
  const auto each_sum = [&](auto body) BASILAR_INLINE_LAMBDA {
    unrolled<kLanes / kHalf>([&](auto i) BASILAR_INLINE_LAMBDA { body(sums[i], i * kHalf); });
  };
  each_sum([&](DoubleVec& sum, int lane)
               BASILAR_INLINE_LAMBDA { sum = DoubleVec::load_aligned(job.totals + lane); });
  for (int n = 0; n < job.samples; ++n) {
    unrolled<kLanes / kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
      const Vec rate = load(job.rate + n * job.stride + i * kWidth);
      const auto halves = xsimd::widen(hazard(k.law, expected_events(k, rate)));
      sums[2 * i] += halves[0], sums[2 * i + 1] += halves[1];
    });
    each_sum([&](DoubleVec& sum, int lane)
                 BASILAR_INLINE_LAMBDA { sum.store_aligned(job.sums + n * kLanes + lane); });
  }
  each_sum([&](DoubleVec& sum, int lane)
               BASILAR_INLINE_LAMBDA { sum.store_aligned(job.totals + lane); });
}

template <>
void sum_steps<kIsa>(const StepSumJob& given) {
  const StepSumJob job = given;
  const Vec early(0.5f * (job.spacing + 1)), late(0.5f * (job.spacing - 1));
  for (int lane = 0; lane < job.fibers; lane += kWidth) {
    double* sums = job.sums + lane;
    DoubleVec low = DoubleVec::load_aligned(sums),
              high = DoubleVec::load_aligned(sums + kWidth / 2);
    for (int step = 0; step < job.count; ++step) {
      const float* row = job.steps + step * kLanes + lane;
      const auto halves = xsimd::widen(xsimd::fma(early, load(row), late * load(row + kLanes)));
      sums += kLanes;
      (low += halves[0]).store_aligned(sums);
      (high += halves[1]).store_aligned(sums + kWidth / 2);
    }
  }
}

template <>
void judge_candidates<kIsa>(const SpikeCoefficients& coefficients, Candidates& c, int count) {
  const SpikeCoefficients k = coefficients;
  for (int i = 0; i < count; i += kWidth) {
    const Vec age = xsimd::max(load(c.age + i), Vec(0.f));
    Vec recovery(1.f);
    unrolled<2>([&](auto term) BASILAR_INLINE_LAMBDA {
      recovery = xsimd::fnma(Vec(k.weight[term]), xsimd::exp(age * k.log_decay[term]), recovery);
    });
    const Vec x = expected_events(k, load(c.rate + i));
    Vec chance = xsimd::select(age > 0.f, x * recovery, Vec(0.f));
    if (k.law == SpikeLaw::jackson) chance = chance_of_event(chance);
    store(c.margin + i,
          xsimd::fnma(uniform(c.toss + i), chance_of_event(hazard(k.law, x)), chance));
    store(c.wait + i, -xsimd::log(uniform(c.draw + i)));
  }
}

}  // namespace basilar
