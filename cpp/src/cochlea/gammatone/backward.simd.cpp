#include "cochlea/gammatone/filters.simd.h"

namespace basilar {
namespace {

constexpr int kTile = 128;  // samples whose sums over the channels are held at once

template <GammatoneForm Form, bool Envelope>
BASILAR_INLINE void step_back(const GammatoneBackwardJob& job, Filters& f, int n, int lane) {
  const auto at = [&](const Block& block)
                      BASILAR_INLINE_LAMBDA { return load(block.data + n * block.stride + lane); };
  const Vec zero(0.f);
  Vec v = !Envelope || job.grad_bm.data ? at(job.grad_bm) : zero, y;
  if (Form == GammatoneForm::cooke_rectified && job.grad_bm.data) {
    v = xsimd::select(at(job.forward.bm) > zero, v, zero);
  }
  if constexpr (Envelope) {
    const Vec size = at(job.forward.envelope);
    const Vec scale = xsimd::select(size > zero, at(job.grad_envelope) / size, zero);
    v = xsimd::fma(scale, at(job.forward.real), v);
    y = xsimd::fma(f.real, v, f.imag * (scale * at(job.forward.imag)));
  } else {
    y = f.real * v;
  }
  // The four filters are alike, so they and the output's mix may come in the forward order.
  unrolled<4>([&](auto k) BASILAR_INLINE_LAMBDA {
    v = xsimd::fma(f.keep, f.v[k], f.y[k] + v);
    f.y[k] = y = xsimd::fnma(f.pull, f.v[k], f.y[k] + y);
    f.v[k] = v;
  });
}

template <GammatoneForm Form, bool Envelope>
void filter_backward(const GammatoneBackwardJob job) {
  for (int end = job.forward.samples; end > 0; end -= kTile) {
    const int begin = end > kTile ? end - kTile : 0;
    Vec sums[kTile];
    for (Vec& sum : sums) sum = Vec(0.f);
    with_filters(job.forward, [&](auto each) BASILAR_INLINE_LAMBDA {
      for (int n = end - 1; n >= begin; --n) {
        each([&](Filters& f, int lane) BASILAR_INLINE_LAMBDA {
          step_back<Form, Envelope>(job, f, n, lane);
          sums[n - begin] = xsimd::fma(f.gain, mix<Form>(f.v), sums[n - begin]);
        });
      }
    });
    for (int n = begin; n < end; ++n) job.grad_sound[n] += xsimd::reduce_add(sums[n - begin]);
  }
}

}  // namespace

template <>
void run_gammatone_backward<kIsa>(const GammatoneBackwardJob& job) {
  unrolled<3>([&](auto index) {
    constexpr auto kForm = static_cast<GammatoneForm>(index());
    if (job.forward.form != kForm) return;
    job.grad_envelope.data ? filter_backward<kForm, true>(job) : filter_backward<kForm, false>(job);
  });
}

}  // namespace basilar
