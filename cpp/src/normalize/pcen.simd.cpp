#include "normalize/pcen_kernel.h"
#include "runtime/simd_math.h"

namespace basilar {
namespace {

BASILAR_INLINE Vec gain_of(const PcenCoefficients& c, Vec mean) {
  return fast_exp2(-c.gain * fast_log2(mean + c.floor));
}

}  // namespace

template <>
void run_pcen<kIsa>(const PcenJob& job, float* means, const Block& output) {
  const PcenCoefficients c = job.c;
  for (int n = 0; n < job.frames; ++n) {
    for (int lane = 0; lane < job.lanes; lane += kWidth) {
      const Vec frame = xsimd::abs(load(job.input.from(n).data + lane));
      const Vec before = job.starts && n == 0 ? frame : load(means + lane);
      const Vec mean = xsimd::fma(Vec(c.step), frame - before, before);
      store(means + lane, mean);
      if (job.means) store(job.means + std::ptrdiff_t{n} * job.lanes + lane, mean);
      // In this form a weak frame keeps its digits, and silence gives exactly 0.
      const Vec log = c.power * fast_log2_1p(frame * gain_of(c, mean) / c.bias);
      store(output.from(n).data + lane, c.offset * xsimd::expm1(0.693147181f * log));
    }
  }
}

template <>
void run_pcen_backward<kIsa>(const PcenJob& job, float* grad_means, const Block& grad_output,
                             const Block& grad_input) {
  const PcenCoefficients c = job.c;
  for (int n = job.frames - 1; n >= 0; --n) {
    const float step = job.starts && n == 0 ? 1 : c.step;
    for (int lane = 0; lane < job.lanes; lane += kWidth) {
      const Vec input = load(job.input.from(n).data + lane), frame = xsimd::abs(input);
      const Vec mean = load(job.means + std::ptrdiff_t{n} * job.lanes + lane);
      const Vec gain = gain_of(c, mean);
      const Vec slope = c.power * fast_exp2((c.power - 1) * fast_log2(frame * gain + c.bias));
      const Vec direct = load(grad_output.from(n).data + lane) * slope * gain;
      const Vec grad_mean = load(grad_means + lane) - direct * (c.gain * frame / (mean + c.floor));
      store(grad_means + lane, (1 - step) * grad_mean);
      const Vec grad_frame = direct + step * grad_mean;
      float* const sum = grad_input.from(n).data + lane;
      store(sum, load(sum) + xsimd::select(input < 0.f, -grad_frame, grad_frame));
    }
  }
}

}  // namespace basilar
