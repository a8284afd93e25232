#include "cochlea/zilany/hair_cell.h"
#include "synapse/power_law/stage_kernel.h"

namespace basilar {
namespace {

template <bool Recording>
void convert(const VoltsJob job) {
  for (int lane = 0; lane < job.channels; lane += kWidth) {
    const auto each_sample = [&](float limit, auto convert) BASILAR_INLINE_LAMBDA {
      for (int n = 0; n < job.samples; ++n) {
        const Vec scaled = job.gain * load(job.input.data + n * job.input.stride + lane);
        const Transduction result = convert(xsimd::clip(scaled, Vec(-limit), Vec(limit)));
        store(job.volts.data + n * job.volts.stride + lane, result.volts);
        if constexpr (Recording) {
          store(job.slopes + n * padded(job.channels) + lane,
                xsimd::select(xsimd::abs(scaled) < Vec(limit), job.gain * result.slope, Vec(0.f)));
        }
      }
    };
    if (!job.membranes) {
      each_sample(kMaxVolts, [](Vec volts) { return Transduction{volts, Vec(1.f)}; });
      continue;
    }
    LowPassState<kHairCellStages> membrane;
    membrane.read(job.membranes[lane / kLanes].last, lane % kLanes);
    each_sample(1e20f, [&](Vec motion) BASILAR_INLINE_LAMBDA {
      const Transduction current = transduction(motion);
      return Transduction{membrane.step(current.volts, job.low_pass), current.slope};
    });
    membrane.write(job.membranes[lane / kLanes].last, lane % kLanes);
  }
}

}  // namespace

template <>
void to_volts<kIsa>(const VoltsJob& job) {
  job.slopes ? convert<true>(job) : convert<false>(job);
}

template <>
void interpolate<kIsa>(const InterpolationJob& given) {
  const InterpolationJob job = given;
  const Vec spacing(static_cast<float>(job.spacing)), inverse = 1.f / spacing;
  for (int lane = 0; lane < job.fibers; lane += kWidth) {
    const Vec lead = xsimd::to_float(IntVec::load_unaligned(job.lead + lane));
    const float* steps = job.steps + lane;
    for (int n = 0; n < job.samples; steps += kLanes) {
      const Vec first = load(steps), second = load(steps + kLanes),
                third = load(steps + 2 * kLanes);
      const Vec early_slope = (second - first) * inverse, late_slope = (third - second) * inverse;
      Vec position = lead;
      for (int i = 0; i < job.spacing && n < job.samples; ++i, ++n, position += 1.f) {
        store(job.rate + n * kLanes + lane,
              xsimd::select(position < spacing, xsimd::fma(position, early_slope, first),
                            xsimd::fma(position - spacing, late_slope, second)));
      }
    }
  }
}

}  // namespace basilar
