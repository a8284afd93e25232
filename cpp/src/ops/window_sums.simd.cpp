#include "ops/window_sums_kernel.h"
#include "runtime/simd.h"

namespace basilar {
namespace {

template <int Windows, bool Squared>
void add_to(const WindowJob job) {
  constexpr int kTogether = kRegisters == 32 || Windows <= 2 ? 4 : 2;
  in_vector_groups<kTogether>(job.lanes, [&](auto vectors, int first) BASILAR_INLINE_LAMBDA {
    Vec sums[Windows][vectors];
    const auto each = [&](auto body) BASILAR_INLINE_LAMBDA {
      unrolled<vectors>([&](auto i) BASILAR_INLINE_LAMBDA {
        unrolled<Windows>([&](auto w)
                              BASILAR_INLINE_LAMBDA { body(sums[w][i], w, first + i * kWidth); });
      });
    };
    each([&](Vec& sum, int w, int lane) BASILAR_INLINE_LAMBDA { sum = load(job.sums[w] + lane); });
    const float* row = job.signal;
    for (int n = 0; n < job.samples; ++n, row += job.stride) {
      each([&](Vec& sum, int w, int lane) BASILAR_INLINE_LAMBDA {
        const Vec x = load(row + lane);
        sum = xsimd::fma(Vec(job.weights[w][n]), Squared ? x * x : x, sum);
      });
    }
    each([&](Vec& sum, int w, int lane) BASILAR_INLINE_LAMBDA { store(job.sums[w] + lane, sum); });
  });
}

template <int Windows, bool Squared>
void spread(const WindowJob job, float* grad_signal) {
  constexpr int kTogether = kRegisters == 32 || Windows <= 2 ? 4 : 2;
  in_vector_groups<kTogether>(job.lanes, [&](auto vectors, int first) BASILAR_INLINE_LAMBDA {
    Vec grad_sums[Windows][vectors];
    unrolled<vectors * Windows>([&](auto k) BASILAR_INLINE_LAMBDA {
      grad_sums[k / vectors][k % vectors] =
          load(job.sums[k / vectors] + first + k % vectors * kWidth);
    });
    for (int n = 0; n < job.samples; ++n) {
      Vec weights[Windows];
      unrolled<Windows>([&](auto w) BASILAR_INLINE_LAMBDA { weights[w] = job.weights[w][n]; });
      unrolled<vectors>([&](auto i) BASILAR_INLINE_LAMBDA {
        const std::ptrdiff_t at = n * job.stride + first + i * kWidth;
        Vec sum = Squared ? Vec(0.f) : load(grad_signal + at);
        unrolled<Windows>([&](auto w) BASILAR_INLINE_LAMBDA {
          sum = xsimd::fma(grad_sums[w][i], weights[w], sum);
        });
        if constexpr (Squared) sum = xsimd::fma(sum, load(job.signal + at), load(grad_signal + at));
        store(grad_signal + at, sum);
      });
    }
  });
}

}  // namespace

template <>
void add_to_windows<kIsa>(const WindowJob& job) {
  unrolled<kWindowsAtOnce>([&](auto i) {
    if (job.windows == i + 1) job.squared ? add_to<i + 1, true>(job) : add_to<i + 1, false>(job);
  });
}

template <>
void finish_window<kIsa>(float* recent, float* earlier, float* carried, int lanes, bool root,
                         float floor, float* result) {
  for (int lane = 0; lane < lanes; lane += kWidth) {
    Vec sum = load(recent + lane) + load(earlier + lane);
    if (carried) {
      sum += load(carried + lane);
      store(carried + lane, xsimd::min(sum, Vec(0.f)));
      sum = xsimd::max(sum, Vec(0.f));
    }
    const Vec value = root ? xsimd::sqrt(sum) : sum;
    store(result + lane, floor > 0 ? xsimd::log(xsimd::max(value, Vec(floor))) : value);
    store(recent + lane, Vec(0.f));
    store(earlier + lane, Vec(0.f));
  }
}

template <>
void grad_of_power<kIsa>(const float* frame, const float* grad_frame, int lanes, float log_floor,
                         bool log, float* result) {
  for (int lane = 0; lane < lanes; lane += kWidth) {
    const Vec value = load(frame + lane), grad = load(grad_frame + lane), zero(0.f);
    store(result + lane,
          log ? xsimd::select(value > log_floor, grad * xsimd::exp(-2.f * value), zero)
              : xsimd::select(value > zero, grad / value, zero));
  }
}

template <>
void grad_of_carried<kIsa>(const float* result, const float* grad_result, const float* later,
                           int lanes, float* grad_sum) {
  for (int lane = 0; lane < lanes; lane += kWidth) {
    store(grad_sum + lane, xsimd::select(load(result + lane) > Vec(0.f), load(grad_result + lane),
                                         load(later + lane)));
  }
}

template <>
void spread_windows<kIsa>(const WindowJob& job, float* grad_signal) {
  unrolled<kWindowsAtOnce>([&](auto i) {
    if (job.windows != i + 1) return;
    job.squared ? spread<i + 1, true>(job, grad_signal) : spread<i + 1, false>(job, grad_signal);
  });
}

}  // namespace basilar
