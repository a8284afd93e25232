#include "image/sai_kernel.h"
#include "runtime/simd.h"

namespace basilar {
namespace {

struct Trigger {
  int place;
  float strength;
};

// The first of the weighted signal's highest samples.
Trigger find_trigger(const SaiJob& job, const float* signal) {
  const auto weighted = [&](int i) {
    return load(job.weights + i) * Vec::load_unaligned(signal + i);
  };
  Vec highest(0.f);
  for (int i = 0; i < job.shape.window; i += kWidth) highest = xsimd::max(highest, weighted(i));
  const float peak = xsimd::reduce_max(highest);
  for (int i = 0; peak > 0 && i < job.shape.window; i += kWidth) {
    if (const auto found = (weighted(i) == Vec(peak)).mask())
      return {i + __builtin_ctzll(found), peak};
  }
  return {job.fallback, job.weights[job.fallback]};
}

}  // namespace

template <>
void blend_frame<kIsa>(const SaiJob& arguments) {
  const SaiJob job = arguments;
  const auto [lags, future_lags, window, triggers, hop] = job.shape;
  for (int later = triggers - 1; later >= 0; --later) {
    const float* searched = job.end - future_lags - window - later * (window / 2);
    const auto [place, strength] = find_trigger(job, searched);
    const float* signal = searched + place + future_lags - (lags - 1);
    const Vec share((strength + 0.025f) / (strength + 0.5f)), keep(0.475f / (strength + 0.5f));
    for (int l = 0; l < lags; l += kWidth) {
      store(job.image + l,
            xsimd::fma(share, Vec::load_unaligned(signal + l), keep * load(job.image + l)));
    }
  }
}

}  // namespace basilar
