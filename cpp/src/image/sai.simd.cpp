#include "image/sai_kernel.h"
#include "runtime/simd.h"

namespace basilar {
namespace {

constexpr float kKnee = 0.5f;

struct Trigger {
  int place;
  float strength;
  bool found = true;

  // The weights of the new stretch and of the old image, which sum to 1.
  float share() const { return (strength + 0.025f) / (strength + kKnee); }
  float keep() const { return 0.475f / (strength + kKnee); }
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
  return {job.fallback, job.weights[job.fallback], false};
}

// Where the search starts that has so many `later` ones in its frame, counted from the frame's end.
int search_start(const SaiShape& shape, int later) {
  return -shape.future_lags - shape.window - later * (shape.window / 2);
}

}  // namespace

template <>
void blend_frame<kIsa>(const SaiJob& arguments) {
  const SaiJob job = arguments;
  const auto [lags, future_lags, window, triggers, hop] = job.shape;
  for (int later = triggers - 1; later >= 0; --later) {
    const float* searched = job.end + search_start(job.shape, later);
    const Trigger trigger = find_trigger(job, searched);
    const float* signal = searched + trigger.place + future_lags - (lags - 1);
    const Vec share(trigger.share()), keep(trigger.keep());
    for (int l = 0; l < lags; l += kWidth) {
      store(job.image + l,
            xsimd::fma(share, Vec::load_unaligned(signal + l), keep * load(job.image + l)));
    }
  }
}

template <>
void blend_frame_backward<kIsa>(const SaiJob& arguments, const SaiGradients& gradients) {
  const SaiJob job = arguments;
  const SaiGradients grad = gradients;
  const auto [lags, future_lags, window, triggers, hop] = job.shape;
  Vec products(0.f);
  for (int l = 0; l < lags; l += kWidth) {
    const Vec sum = load(grad.image + l) + load(grad.frame + l);
    store(grad.image + l, sum);
    products = xsimd::fma(sum, load(job.image + l), products);
  }
  // A share's gradient needs the image between blends only in this product with its gradient.
  float along_image = xsimd::reduce_add(products);
  for (int later = 0; later < triggers; ++later) {
    const int start = search_start(job.shape, later);
    const Trigger trigger = find_trigger(job, job.end + start);
    const int first = start + trigger.place + future_lags - (lags - 1);
    const Vec share(trigger.share()), keep(trigger.keep());
    products = Vec(0.f);
    for (int l = 0; l < lags; l += kWidth) {
      const Vec grad_image = load(grad.image + l);
      float* const grad_signal = grad.end + first + l;
      products = xsimd::fma(grad_image, Vec::load_unaligned(job.end + first + l), products);
      xsimd::fma(share, grad_image, Vec::load_unaligned(grad_signal)).store_unaligned(grad_signal);
      store(grad.image + l, keep * grad_image);
    }
    const float along_stretch = xsimd::reduce_add(products);
    if (trigger.found) {
      grad.end[start + trigger.place] +=
          job.weights[trigger.place] * (along_stretch - along_image) / (trigger.strength + kKnee);
    }
    along_image -= trigger.share() * along_stretch;
  }
}

}  // namespace basilar
