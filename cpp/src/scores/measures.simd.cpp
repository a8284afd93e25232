#include "ops/transpose_tile.h"
#include "runtime/simd_math.h"
#include "scores/kernels.h"
#include "scores/sums.simd.h"

namespace basilar::kates {
namespace {

using Bits = xsimd::batch<std::uint32_t, Arch>;

// The final mix of MurmurHash3, as a number between 0 and 1.
BASILAR_INLINE Vec uniform(Bits z) {
  z = (z ^ (z >> 16)) * Bits(0x85ebca6b);
  z = (z ^ (z >> 13)) * Bits(0xc2b2ae35);
  const IntVec top = xsimd::bitwise_cast<std::int32_t>((z ^ (z >> 16)) >> 9);
  return (xsimd::to_float(top) + 0.5f) * 0x1p-23f;
}

// Applies sum = add(sum, n) for each n below `count`, which is a multiple of 4.
template <class Add>
BASILAR_INLINE Vec accumulate(int count, Add add) {
  Vec sums[4] = {Vec(0.f), Vec(0.f), Vec(0.f), Vec(0.f)};
  for (int n = 0; n < count; n += 4) {
    unrolled<4>([&](int i) BASILAR_INLINE_LAMBDA { sums[i] = add(sums[i], n + i); });
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Sets the values to value(n) less their mean, and gives their energy.
template <class Value>
BASILAR_INLINE Vec centre(Vec* values, int count, Value value) {
  const Vec total = accumulate(
      count, [&](Vec sum, int n) BASILAR_INLINE_LAMBDA { return sum + (values[n] = value(n)); });
  const Vec mean = total / static_cast<float>(count);
  return accumulate(count, [&](Vec sum, int n) BASILAR_INLINE_LAMBDA {
    values[n] -= mean;
    return xsimd::fma(values[n], values[n], sum);
  });
}

// The largest weighted |sum of x[n] y[n + lag]|. Each y that is loaded serves several x.
BASILAR_INLINE Vec peak_correlation(const Vec* x, const Vec* y, int length, const float* weights) {
  constexpr int kLags = kRegisters == 32 ? 25 : 10, kSamples = 4;
  Vec peak(0.f);
  for (int first_lag = -kMaxTileLag; first_lag <= kMaxTileLag; first_lag += kLags) {
    Vec sums[kLags];
    unrolled<kLags>([&](int lag) BASILAR_INLINE_LAMBDA { sums[lag] = Vec(0.f); });
    for (int n = 0; n < length; n += kSamples) {
      Vec xs[kSamples];
      unrolled<kSamples>([&](int i) BASILAR_INLINE_LAMBDA { xs[i] = x[n + i]; });
      const Vec* ys = y + n + first_lag;
      asm("" : "+r"(ys));  // or GCC would carry loads from one round to the next, and spill them
      unrolled<kLags + kSamples - 1>([&](auto j) BASILAR_INLINE_LAMBDA {
        const Vec value = ys[j];
        unrolled<kSamples>([&](auto i) BASILAR_INLINE_LAMBDA {
          if constexpr (j >= i && j - i < kLags) {
            sums[j - i] = xsimd::fma(xs[i], value, sums[j - i]);
          }
        });
      });
    }
    unrolled<kLags>([&](int i) BASILAR_INLINE_LAMBDA {
      const int distance = __builtin_abs(first_lag + i);
      if (distance <= kMaxTileLag) peak = xsimd::max(peak, xsimd::abs(sums[i]) * weights[distance]);
    });
  }
  return peak;
}

}  // namespace

template <>
void smooth<kIsa>(const float* signal, const float* window, int length, float scale, float* frame) {
  for (int column = 0; column < kLanes; column += kWidth) {
    const Vec total = accumulate(length, [&](Vec sum, int n) BASILAR_INLINE_LAMBDA {
      return xsimd::fma(Vec(window[n]), load(signal + n * kLanes + column), sum);
    });
    store(frame + column, total * scale);
  }
}

// Box and Muller (1958).
template <>
void draw_normals<kIsa>(std::uint64_t key, float* values, int count) {
  alignas(64) constexpr std::uint32_t kIndices[kLanes] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                          8, 9, 10, 11, 12, 13, 14, 15};
  constexpr std::uint32_t kStep = 0x9e3779b9;
  const Bits low(static_cast<std::uint32_t>(key)), high(static_cast<std::uint32_t>(key >> 32));
  for (int n = 0; n < count; n += 2 * kLanes) {
    for (int column = 0; column < kLanes; column += kWidth) {
      const Bits counter = (Bits::load_aligned(kIndices + column) + Bits(n)) * Bits(kStep);
      const Vec radius = xsimd::sqrt(fast_log2(uniform(counter + low)) * -1.38629436f);
      const auto [sine, cosine] = xsimd::sincos(uniform(counter + high) * 6.28318531f);
      store(values + n + column, radius * cosine);
      store(values + n + kLanes + column, radius * sine);
    }
  }
}

template <>
void compare_tile<kIsa>(const Tile& tile, float* level, float* correlation) {
  constexpr int kMargin = kMaxTileLag + 1;
  const int length = tile.length;
  const Vec zero(0.f);
  Vec x[kTileSamples], padded_y[kTileSamples + 2 * kMargin];
  Vec* y = padded_y + kMargin;
  for (int i = 0; i < kMargin; ++i) padded_y[i] = y[length + i] = zero;
  alignas(64) float normals[kTileSamples * kLanes];
  bool drawn = false;

  for (int column = 0; column < kLanes; column += kWidth) {
    const auto power_of = [&](Vec* out, const float* signal) BASILAR_INLINE_LAMBDA {
      return tile.inverse_overlap[0] * centre(out, length, [&](int n) BASILAR_INLINE_LAMBDA {
               return load(signal + n * kLanes + column) * tile.window[n];
             });
    };
    const Vec x_power = power_of(x, tile.x), x_level = xsimd::sqrt(x_power + x_power);
    store(level + column, x_level);
    store(correlation + column, zero);
    const auto counts = x_level > Vec(kAudible);
    if (xsimd::none(counts)) continue;

    // The ear's noise shows only where y is inaudible, so it is drawn only there.
    Vec y_power = power_of(y, tile.y);
    const auto faint = counts & (y_power < Vec(1e4f * tile.noise * tile.noise));
    if (xsimd::any(faint)) {
      if (!drawn) draw_normals<kIsa>(tile.key, normals, length * kLanes);
      drawn = true;
      const Vec deviation = xsimd::select(faint, Vec(tile.noise), zero);
      y_power = tile.inverse_overlap[0] * centre(y, length, [&](int n) BASILAR_INLINE_LAMBDA {
                  const Vec noise = load(normals + n * kLanes + column);
                  return xsimd::fma(noise, deviation * tile.window[n], y[n]);
                });
    }
    const Vec peak = peak_correlation(x, y, length, tile.inverse_overlap);
    const Vec ratio = peak / (xsimd::sqrt(x_power) * xsimd::sqrt(y_power));
    store(correlation + column,
          xsimd::select(counts & (y_power > Vec(kTiny)), xsimd::min(ratio, Vec(1.f)), zero));
  }
}

template <>
void project_frames<kIsa>(const float* levels, std::ptrdiff_t frames, const float* basis,
                          float* rows) {
  constexpr float kOctavesPerDb = 0.166096405f;
  for (std::ptrdiff_t frame = 0; frame < frames; frame += kWidth) {
    Vec sums[kCepstra + 1];
    for (Vec& sum : sums) sum = Vec(0.f);
    for (int band = 0; band < kBands; band += kWidth) {
      Vec tile[kWidth];
      load_transposed(levels + (band / kLanes * frames + frame) * kLanes + band % kLanes, kLanes,
                      tile);
      for (int i = 0; i < kWidth; ++i) {
        unrolled<kCepstra>([&](int j) BASILAR_INLINE_LAMBDA {
          sums[j] = xsimd::fma(tile[i], Vec(basis[j * kBands + band + i]), sums[j]);
        });
        sums[kCepstra] += fast_exp2(xsimd::min(tile[i] * kOctavesPerDb, Vec(100.f)));
      }
    }
    sums[kCepstra] *= 1.f / kBands;
    for (int j = 0; j <= kCepstra; ++j) store(rows + j * frames + frame, sums[j]);
  }
}

template <>
void add_filtered_moments<kIsa>(const FourierView& fourier, const float* spectra, int lane,
                                const float* filters, int first, int count, float* points,
                                Moments& moments) {
  for (int at = 0; at < fourier.size * kPointFloats; at += kPointFloats) {
    const Vec re(spectra[at + lane]), im(spectra[at + kLanes + lane]);
    for (int column = 0; column < kLanes; column += kWidth) {
      const Vec response = load(filters + at + column);
      store(points + at + column, re * response);
      store(points + at + kLanes + column, im * response);
    }
  }
  inverse_transform<kIsa>(fourier, points);
  for (int column = 0; column < kLanes; column += kWidth) {
    Vec sums[5] = {Vec(0.f), Vec(0.f), Vec(0.f), Vec(0.f), Vec(0.f)};
    for (int n = first; n < first + count; ++n) {
      const float* point = points + n * kPointFloats + column;
      const Vec x = load(point), y = load(point + kLanes);
      sums[0] += x;
      sums[1] += y;
      sums[2] = xsimd::fma(x, x, sums[2]);
      sums[3] = xsimd::fma(y, y, sums[3]);
      sums[4] = xsimd::fma(x, y, sums[4]);
    }
    double* totals[] = {moments.x, moments.y, moments.xx, moments.yy, moments.xy};
    for (int k = 0; k < 5; ++k) add_to(totals[k] + column, sums[k]);
  }
}

}  // namespace basilar::kates
