#include "ops/transpose_tile.h"
#include "runtime/simd_math.h"
#include "scores/kernels.h"
#include "scores/sums.simd.h"

namespace basilar::kates {
namespace {

// The numerator, then four complex one-poles; the expanded denominator would fail in float32. Each
// pole runs a sample ahead of the next, so that none waits for another.
class GammatoneVector {
 public:
  BASILAR_INLINE GammatoneVector(const Gammatones& filters, int column, const float* sound)
      : pole_re_(load(filters.pole[0] + column)), pole_im_(load(filters.pole[1] + column)) {
    unrolled<3>([&](auto k) BASILAR_INLINE_LAMBDA {
      taps_re_[k] = load(filters.taps[k][0] + column);
      taps_im_[k] = load(filters.taps[k][1] + column);
    });
    unrolled<4>([&](auto k) BASILAR_INLINE_LAMBDA { re_[k] = im_[k] = Vec(0.f); });
    for (int n = -kAhead; n < 0; ++n) step(sound + n);
  }

  // Moves on to the output for *sound.
  BASILAR_INLINE void step(const float* sound) {
    const Vec now(sound[kAhead]), last(sound[kAhead - 1]), before(sound[kAhead - 2]);
    unrolled<3>([&](auto k) BASILAR_INLINE_LAMBDA { advance(3 - k, re_[2 - k], im_[2 - k]); });
    advance(0, xsimd::fma(taps_re_[0], now, xsimd::fma(taps_re_[1], last, taps_re_[2] * before)),
            xsimd::fma(taps_im_[1], last, taps_im_[2] * before));
  }

  BASILAR_INLINE Vec motion() const { return re_[3]; }
  BASILAR_INLINE Vec power() const { return xsimd::fma(re_[3], re_[3], im_[3] * im_[3]); }

 private:
  static constexpr int kAhead = 3;

  BASILAR_INLINE void advance(int k, Vec in_re, Vec in_im) {
    const Vec re = xsimd::fma(pole_re_, re_[k], xsimd::fnma(pole_im_, im_[k], in_re));
    im_[k] = xsimd::fma(pole_re_, im_[k], xsimd::fma(pole_im_, re_[k], in_im));
    re_[k] = re;
  }

  Vec pole_re_, pole_im_, taps_re_[3], taps_im_[3], re_[4], im_[4];
};

// Calls body(i, address) for the vectors of one block of kWidth rows, square tile by square tile.
// It fetches the next block, since there are more rows than the prefetcher follows.
template <class Body>
BASILAR_INLINE void for_block(const Rows& rows, int column, int first, Body body) {
  for (int n = 0; n < kBlock; n += kWidth) {
    float* row = rows.data + column * rows.stride + first + n;
    unrolled<kWidth>([&](int i) BASILAR_INLINE_LAMBDA {
      __builtin_prefetch(row + kBlock);
      body(n + i, row);
      row += rows.stride;
      asm("" : "+r"(row));  // or GCC would keep a pointer for each row, in memory
    });
  }
}

BASILAR_INLINE void store_block(const Vec* block, const Rows& rows, int column, int first) {
  for (int n = 0; n < kBlock; n += kWidth) {
    Vec tile[kWidth];
    unrolled<kWidth>([&](int i) BASILAR_INLINE_LAMBDA { tile[i] = block[n + i]; });
    transpose_tile(tile);
    float* row = rows.data + column * rows.stride + first + n;
    unrolled<kWidth>([&](int i) BASILAR_INLINE_LAMBDA {
      __builtin_prefetch(row + kBlock);
      store(row, tile[i]);
      row += rows.stride;
      asm("" : "+r"(row));
    });
  }
}

BASILAR_INLINE void load_shifted(const Rows& rows, const int* delays, const int* lags, int column,
                                 int first, Vec* block) {
  const float* starts[kWidth];
  int max_delay = 0;
  for (int i = 0; i < kWidth; ++i) {
    const int band = column + i;
    starts[i] = rows.data + band * rows.stride + first - delays[band] + lags[band];
    if (delays[band] > max_delay) max_delay = delays[band];
  }
  for (int n = 0; n < kBlock; n += kWidth) {
    Vec tile[kWidth];
    unrolled<kWidth>([&](int i) BASILAR_INLINE_LAMBDA {
      __builtin_prefetch(starts[i] + n + kBlock + kLanes);
      tile[i] = Vec::load_unaligned(starts[i] + n);
    });
    transpose_tile(tile);
    unrolled<kWidth>([&](int i) BASILAR_INLINE_LAMBDA { block[n + i] = tile[i]; });
  }
  if (first >= max_delay) return;
  const Vec delay = xsimd::to_float(IntVec::load_aligned(delays + column));
  for (int n = 0; n < kBlock; ++n) {
    block[n] = xsimd::select(Vec(static_cast<float>(first + n)) < delay, Vec(0.f), block[n]);
  }
}

}  // namespace

template <>
void control<kIsa>(const Gammatones& filters, const Compression& compression, const float* sound,
                   int samples, const Rows& gain, double* energy) {
  for (int column = 0; column < kLanes; column += kWidth) {
    GammatoneVector filter(filters, column, sound);
    Vec last(0.f), smoothed(0.f), block[kBlock] = {};
    for (int first = 0; first < samples; first += kBlock) {
      const int count = samples - first < kBlock ? samples - first : kBlock;
      Vec sum(0.f);
      for (int n = 0; n < count; ++n) {
        filter.step(sound + first + n);
        sum += block[n] = filter.power();
      }
      add_to(energy + column, sum);

      const Vec intercept = load(compression.intercept + column);
      const Vec slope = load(compression.slope + column), knee = load(compression.knee + column);
      const Vec ceiling(compression.ceiling);
      for (Vec& value : block) {
        const Vec level = xsimd::min(xsimd::max(fast_log2(value), knee), ceiling);
        value = xsimd::fma(level, slope, intercept);
      }
      const Vec feedforward(compression.feedforward), feedback(compression.feedback);
      for_block(gain, column, first, [&](int n, float* place) BASILAR_INLINE_LAMBDA {
        const Vec now = fast_exp2(block[n]);
        smoothed = xsimd::fnma(feedback, smoothed, feedforward * (now + last));
        last = now;
        store(place, smoothed);
      });
    }
  }
}

template <>
void analyze<kIsa>(const Gammatones& filters, const float* sound, int samples, const Rows& envelope,
                   const Rows& motion, double* energy, double* compressed_energy) {
  for (int column = 0; column < kLanes; column += kWidth) {
    GammatoneVector filter(filters, column, sound);
    for (int first = 0; first < samples; first += kBlock) {
      const int count = samples - first < kBlock ? samples - first : kBlock;
      Vec envelopes[kBlock], motions[kBlock], sum(0.f), compressed_sum(0.f);
      for_block(envelope, column, first,
                [&](int n, const float* gain) BASILAR_INLINE_LAMBDA { envelopes[n] = load(gain); });
      for (int n = 0; n < count; ++n) {
        filter.step(sound + first + n);
        const Vec gain = envelopes[n], power = filter.power();
        const Vec compressed = xsimd::sqrt(power) * gain;
        envelopes[n] = compressed;
        motions[n] = filter.motion() * gain;
        sum += power;
        compressed_sum = xsimd::fma(compressed, compressed, compressed_sum);
      }
      for (int n = count; n < kBlock; ++n) envelopes[n] = motions[n] = Vec(0.f);
      add_to(energy + column, sum);
      add_to(compressed_energy + column, compressed_sum);
      store_block(envelopes, envelope, column, first);
      if (motion.data) store_block(motions, motion, column, first);
    }
  }
}

template <>
void adapt<kIsa>(HairCells& cells, int first, int count, float* envelope, float* motion) {
  // A step of the circuit with time constants of 2 and 60 ms: the change of each voltage, from the
  // level and from the two voltages.
  constexpr double kDivisor = 17658.25;
  constexpr auto kStep = [](double of_u1, double of_u2, int source) {
    constexpr double kU1[] = {0.25, -0.75, 0.5}, kU2[] = {0, 0.25, -0.5};
    return static_cast<float>((of_u1 * kU1[source] + of_u2 * kU2[source]) / kDivisor);
  };
  constexpr float kFast[] = {kStep(480.5, 0.5, 0), kStep(480.5, 0.5, 1), kStep(480.5, 0.5, 2)};
  constexpr float kSlow[] = {kStep(0.25, 36.75, 0), kStep(0.25, 36.75, 1), kStep(0.25, 36.75, 2)};
  constexpr float kDbPerOctave = 6.02059991f;

  for (int column = 0; column < kLanes; column += kWidth) {
    const Vec unit_level = load(cells.unit_level + column), zero(0.f), tiny(kTiny);
    Vec fast = load(cells.voltages[0] + column), slow = load(cells.voltages[1] + column);
    for (int done = 0; done < count; done += kBlock) {
      Vec input[kBlock], levels[kBlock];
      load_shifted(cells.envelope, cells.delays, cells.envelope_lags, column, first + done, input);
      for (int n = 0; n < kBlock; ++n) {
        levels[n] =
            xsimd::max(xsimd::fma(fast_log2(input[n]), Vec(kDbPerOctave), unit_level), zero);
      }
      float* out = envelope + done * kLanes + column;
      for (int n = 0; n < kBlock; ++n) {
        const Vec level = levels[n];
        const Vec next = xsimd::fma(fast, Vec(kFast[1]), fast) +
                         xsimd::fma(slow, Vec(kFast[2]), level * kFast[0]);
        slow = xsimd::fma(slow, Vec(kSlow[2]), slow) +
               xsimd::fma(fast, Vec(kSlow[1]), level * kSlow[0]);
        fast = next;
        const Vec half = xsimd::max(level - fast, zero);
        store(out + n * kLanes, half + half);
      }
      if (!cells.motion.data) continue;
      Vec motions[kBlock];
      load_shifted(cells.motion, cells.delays, cells.motion_lags, column, first + done, motions);
      for (int n = 0; n < kBlock; ++n) {
        const Vec gain = (load(out + n * kLanes) + tiny) / (input[n] + tiny);
        store(motion + (done + n) * kLanes + column, motions[n] * gain);
      }
    }
    store(cells.voltages[0] + column, fast);
    store(cells.voltages[1] + column, slow);
  }
}

}  // namespace basilar::kates
