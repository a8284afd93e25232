// Only the control path feeds back through a nonlinearity, so a tile is done in passes, each with
// few enough values to stay in registers.
#include "cochlea/zilany/kernel.h"

#include "cochlea/zilany/hair_cell.h"

namespace basilar {
namespace {

using Tile = Vec[kZilanyTile];

// One vector of channels.
struct Lanes {
  ZilanyLanes& all;
  const ZilanyInput& input;
  int lane;

  BASILAR_INLINE Vec operator[](int row) const { return load(all.coefficients[row] + lane); }
  BASILAR_INLINE Vec pressure(int n) const { return load(input.rows[n + 1].pressure + lane); }
  BASILAR_INLINE Vec step(int n) const { return load(input.rows[n + 1].step + lane); }
};

BASILAR_INLINE Lanes lanes_at(const ZilanyJob& job, int channel) {
  const int group = channel / kLanes;
  return {job.lanes[group], job.input[job.same_input ? 0 : group], channel % kLanes};
}

// Writes the control filter's new gain into the calendar, one group delay ahead, and returns the
// gain that is due now.
BASILAR_INLINE Vec schedule_gain(Lanes c, std::uint32_t time, Vec d, Vec gain) {
  const LaneRing calendar = c.all.calendar;
  const Vec squared = xsimd::fma(d * d, c[kSlant], Vec(1.f)), fresh = xsimd::sqrt(squared);
  const Vec delay = d * c[kGroupDelay] / squared;
  float* const column = calendar.data + c.lane;
  float* const now = column + (time & calendar.mask) * kLanes;
  const Vec due = load(now);

  alignas(64) std::int32_t rows[kWidth];
  alignas(64) float gains[kWidth];
  const IntVec when = xsimd::to_int(delay) + IntVec(time & calendar.mask);
  ((when & IntVec(calendar.mask)) * IntVec(kLanes)).store_aligned(rows);
  store(gains, fresh);
  asm("" : "+m"(rows), "+m"(gains));  // loads are cheaper than taking the vectors apart
  unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA { (column + rows[i])[i] = gains[i]; });
  store(now, Vec(0.f));
  return xsimd::select(delay < Vec(1.f), fresh, xsimd::select(due > Vec(0.f), due, gain));
}

// The outer hair cell's Boltzmann function, of -x / 60 in octaves.
BASILAR_INLINE Vec boltzmann(Vec exponent) {
  constexpr double kE = std::numbers::e;
  const Vec e1 = fast_exp2(xsimd::clip(exponent, Vec(-7.f), Vec(4.8f)));  // flat beyond these
  const Vec e2 = e1 * e1, e4 = e2 * e2, e5 = e4 * e1;
  const Vec odds = xsimd::fma(e4 * e4, e4 * Vec(7 * kE / (1 + kE)), Vec(7 / (1 + kE)));
  return Vec(8.f / 7) / xsimd::fma(e5, odds, Vec(1.f)) - Vec(1.f / 7);
}

template <int Vectors>
void control_path(const ZilanyJob& job, int first, Tile* tau) {
  struct State {
    Vec d, gain, re[3], im[3];
    LowPassState<kControlStages> cell;
  } states[Vectors];
  const auto each = [&](auto body) BASILAR_INLINE_LAMBDA {
    unrolled<Vectors>([&](auto i) BASILAR_INLINE_LAMBDA {
      body(states[i], lanes_at(job, first + i * kWidth), i);
    });
  };
  each([&](State& s, Lanes c, int) BASILAR_INLINE_LAMBDA {
    s.d = load(c.all.d + c.lane), s.gain = load(c.all.gain + c.lane);
    for (int j = 0; j < 3; ++j) {
      s.re[j] = load(c.all.turned[j][0] + c.lane), s.im[j] = load(c.all.turned[j][1] + c.lane);
    }
    s.cell.read(c.all.outer_cell, c.lane);
  });
  for (int n = 0; n < job.samples; ++n) {
    // The vectors take each step in turn, so that their long chains of latency overlap.
    Vec signal[Vectors];
    each([&](State& s, Lanes c, int i) BASILAR_INLINE_LAMBDA {
      const Vec b = Vec(1.f) / (s.d + Vec(1.f)), feed = b * s.gain;
      const Vec before = c.pressure(n - 1);
      Vec in_re = xsimd::fma(c[kTurnReal], before, before + c.pressure(n));
      Vec in_im = c[kTurnImag] * before;
      unrolled<3>([&](auto j) BASILAR_INLINE_LAMBDA {
        const Vec re = xsimd::fma(feed, in_re, xsimd::fnma(b, s.re[j] + s.re[j], s.re[j]));
        const Vec im = xsimd::fma(feed, in_im, xsimd::fnma(b, s.im[j] + s.im[j], s.im[j]));
        in_re = re + s.re[j], in_im = im + s.im[j];
        s.re[j] = xsimd::fma(c[kTurnReal], re, xsimd::fnma(c[kTurnImag], im, re));
        s.im[j] = xsimd::fma(c[kTurnReal], im, xsimd::fma(c[kTurnImag], re, im));
        if constexpr (j == 2) signal[i] = (c[kDrive] * s.d) * (s.d * s.d) * re;
      });
    });
    each([&](State& s, Lanes, int i) BASILAR_INLINE_LAMBDA {
      signal[i] = s.cell.step(boltzmann(signal[i]), job.outer_cell);
    });
    each([&](State& s, Lanes c, int i) BASILAR_INLINE_LAMBDA {
      const Vec decayed = fast_exp2(c[kDecay] * xsimd::abs(signal[i]));
      const Vec opening = xsimd::max(xsimd::fma(decayed, Vec(0.95f), c[kFloor]), Vec(0.f));
      s.d = xsimd::fma(opening, c[kDPerOpening], c[kMinD]);
      tau[i][n] = xsimd::fma(opening, c[kTauPerOpening], c[kMinTau]);
    });
    each([&](State& s, Lanes c, int)
             BASILAR_INLINE_LAMBDA { s.gain = schedule_gain(c, job.time + n, s.d, s.gain); });
  }
  each([&](State& s, Lanes c, int) BASILAR_INLINE_LAMBDA {
    store(c.all.d + c.lane, s.d), store(c.all.gain + c.lane, s.gain);
    for (int j = 0; j < 3; ++j) {
      store(c.all.turned[j][0] + c.lane, s.re[j]), store(c.all.turned[j][1] + c.lane, s.im[j]);
    }
    s.cell.write(c.all.outer_cell, c.lane);
  });
}

// The zero that holds the phase at CF fixed.
BASILAR_INLINE Vec zero_at(Lanes c, Vec tau) {
  const Vec place = (tau - c[kMiddleTau]) / (tau + c[kMiddleTau]);
  Vec zero = c[kZero];
  unrolled<kZeroDegree>(
      [&](auto k) BASILAR_INLINE_LAMBDA { zero = xsimd::fma(zero, place, c[kZero + 1 + k]); });
  return zero;
}

struct Tuning {
  Vec newer, older, level;  // the zeros: weights of u[n], u[n-1] and x[n-1]
  Vec gain[3], spring[3], friction[3];
};

// The zeros' weights are a quarter of the paper's, which leaves one factor of 4 for all terms.
BASILAR_INLINE Tuning tune(Lanes c, Vec rate, Vec zero) {
  Tuning t;
  t.newer = xsimd::fma(zero, Vec(0.25f), Vec(0.25f));
  t.older = xsimd::fnma(zero, Vec(0.25f), Vec(0.25f));
  t.level = zero;
  unrolled<3>([&](auto k) BASILAR_INLINE_LAMBDA {
    const Vec sigma = k == 0 ? rate : rate + c[kDamping + k];
    const Vec squared = xsimd::fma(sigma, sigma, c[kFrequencySquared + k]);
    const Vec scale = Vec(4.f) / xsimd::fma(sigma, Vec(2.f), squared + Vec(1.f));
    t.gain[k] = scale * c[kSectionGain + k], t.spring[k] = scale * squared;
    t.friction[k] = scale * sigma;
  });
  return t;
}

// Runs C1 or C2, with the tuning_at(n) of each sample.
template <class TuningAt>
BASILAR_INLINE void cascade(const ZilanyJob& job, Lanes c, ZilanyCascade& state, Tile& output,
                            TuningAt tuning_at) {
  constexpr int kPole[] = {0, 1, 2, 0, 2};
  Vec y[5], v[5];
  unrolled<5>([&](auto k) BASILAR_INLINE_LAMBDA {
    y[k] = load(state.y[k] + c.lane), v[k] = load(state.v[k] + c.lane);
  });
  for (int n = 0; n < job.samples; ++n) {
    const Tuning& t = tuning_at(n);
    Vec step = c.step(n), last_step = c.step(n - 1), last = c.pressure(n - 1);
    unrolled<5>([&](auto k) BASILAR_INLINE_LAMBDA {
      constexpr int p = kPole[k];
      const Vec drive = xsimd::fma(t.newer, step, xsimd::fma(t.older, last_step, t.level * last));
      last = y[k], last_step = v[k];
      const Vec coasting = xsimd::fnma(t.spring[p], last, xsimd::fnma(t.friction[p], v[k], v[k]));
      step = v[k] = xsimd::fma(t.gain[p], drive, coasting);
      y[k] += step;
    });
    output[n] = Vec(0.25f) * y[4];
  }
  unrolled<5>([&](auto k) BASILAR_INLINE_LAMBDA {
    store(state.y[k] + c.lane, y[k]), store(state.v[k] + c.lane, v[k]);
  });
}

void filter_c1(const ZilanyJob& job, Lanes c, const Tile& tau, Tile& c1) {
  Tile rate, zero;
  for (int n = 0; n < job.samples; ++n) rate[n] = Vec(1.f) / tau[n], zero[n] = zero_at(c, tau[n]);
  cascade(job, c, c.all.c1, c1,
          [&](int n) BASILAR_INLINE_LAMBDA { return tune(c, rate[n], zero[n]); });
}

void filter_c2(const ZilanyJob& job, Lanes c, Tile& c2) {
  const Tuning fixed = tune(c, Vec(1.f) / c[kMinTau], zero_at(c, c[kMinTau]));
  cascade(job, c, c.all.c2, c2, [&](int) BASILAR_INLINE_LAMBDA { return fixed; });
}

void hair_cell(const ZilanyJob& job, Lanes c, Tile& c1, const Tile& c2) {
  for (int n = 0; n < job.samples; ++n) c1[n] = transduce(c[kC1Weight] * c1[n]);
  const LaneRing ring = c.all.delayed;
  LowPassState<kHairCellStages> membrane;
  membrane.read(c.all.inner_cell, c.lane);
  for (int n = 0; n < job.samples; ++n) {
    const Vec size = fast_log2_1p(c[kC2Weight] * c2[n] * c2[n]);
    const Vec volts =
        xsimd::fnma(Vec(0.2 * std::numbers::ln2), size ^ xsimd::bitofsign(c2[n]), c1[n]);
    store(ring.data + ((job.time + n) & ring.mask) * kLanes + c.lane,
          membrane.step(volts, job.inner_cell));
  }
  membrane.write(c.all.inner_cell, c.lane);
}

// Fills the first `channels` lanes of the output, each from its own place in the ring.
void read_delayed(const ZilanyJob& job, Lanes c, int channels, float* output) {
  const LaneRing ring = c.all.delayed;
  const std::ptrdiff_t stride = job.ihc.stride;
  for (int i = 0; i < kWidth && i < channels; ++i) {
    const float* column = ring.data + c.lane + i;
    const std::uint32_t start = (job.time - c.all.delay[c.lane + i]) & ring.mask;
    const int to_end = static_cast<int>(ring.mask + 1 - start);
    float* to = output + i;
    const auto copy = [&](const float* from, int count) BASILAR_INLINE_LAMBDA {
#pragma GCC unroll 8
      for (int n = 0; n < count; ++n, to += stride) {
        *to = from[n * kLanes];
        asm("" : "+r"(to));  // or GCC would gather vectors, only to take them apart
      }
    };
    copy(column + start * kLanes, to_end < job.samples ? to_end : job.samples);
    copy(column, job.samples - to_end);
  }
}

void signal_path(const ZilanyJob& job, int channel, const Tile& tau) {
  const Lanes c = lanes_at(job, channel);
  Tile c1, c2;
  filter_c1(job, c, tau, c1);
  if (job.bm.data) {
    for (int n = 0; n < job.samples; ++n) store(job.bm.data + n * job.bm.stride + channel, c1[n]);
  }
  if (!job.ihc.data) return;
  filter_c2(job, c, c2);
  hair_cell(job, c, c1, c2);
  read_delayed(job, c, job.channels - channel, job.ihc.data + channel);
}

}  // namespace

template <>
void run_zilany<kIsa>(const ZilanyJob& job) {
  in_vector_groups<4>(job.channels, [&](auto vectors, int first) BASILAR_INLINE_LAMBDA {
    Tile tau[vectors];
    control_path<vectors>(job, first, tau);
    for (int i = 0; i < vectors; ++i) signal_path(job, first + i * kWidth, tau[i]);
  });
}

}  // namespace basilar
