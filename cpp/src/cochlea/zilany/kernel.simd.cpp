// Only the control path feeds back through a nonlinearity, so a tile is done in passes, each with
// few enough values to stay in registers.
#include "cochlea/zilany/kernel.h"

#include "cochlea/zilany/hair_cell.h"
#include "cochlea/zilany/lanes.simd.h"

namespace basilar {
namespace {

// Writes the control filter's new gain into the calendar, one group delay ahead, and returns the
// gain that holds now. `due` gets the calendar's entry for now.
BASILAR_INLINE Vec schedule_gain(Lanes c, std::uint32_t time, Vec d, Vec gain, Vec& due) {
  const LaneRing calendar = c.all.calendar;
  const auto [fresh, delay] = control_gain(c, d);
  float* const column = calendar.data + c.lane;
  float* const now = column + (time & calendar.mask) * kLanes;
  due = load(now);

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

// The outer hair cell's Boltzmann function, of -x / 60 in octaves, and its slope.
BASILAR_INLINE Vec boltzmann(Vec exponent, Vec& slope) {
  constexpr double kE = std::numbers::e, kFirst = 7 / (1 + kE), kSecond = 7 * kE / (1 + kE);
  const Vec e1 = fast_exp2(xsimd::clip(exponent, Vec(-7.f), Vec(4.8f)));  // flat beyond these
  const Vec e2 = e1 * e1, e4 = e2 * e2, e5 = e4 * e1;
  const Vec odds = xsimd::fma(e4 * e4, e4 * Vec(kSecond), Vec(kFirst));
  const Vec open = Vec(8.f / 7) / xsimd::fma(e5, odds, Vec(1.f));
  constexpr double kScale = -7.0 / 8 * std::numbers::ln2;
  slope = (e5 * open) * xsimd::fms(odds, Vec(17 * kScale), Vec(12 * kScale * kFirst)) * open;
  return open - Vec(1.f / 7);
}

template <int Vectors, bool Records>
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
  Tape* const tape = Records ? &tape_at(job, first) : nullptr;
  for (int n = 0; n < job.samples; ++n) {
    // The vectors take each step in turn, so that their long chains of latency overlap.
    Vec signal[Vectors];
    Tape::Control unrecorded;
    const auto record = [&](int i) BASILAR_INLINE_LAMBDA -> Tape::Control& {
      return Records ? tape[i].control[n] : unrecorded;
    };
    each([&](State& s, Lanes c, int i) BASILAR_INLINE_LAMBDA {
      record(i).d = s.d, record(i).gain = s.gain;
      const Vec b = Vec(1.f) / (s.d + Vec(1.f)), feed = b * s.gain;
      const Vec before = c.pressure(n - 1);
      Vec in_re = xsimd::fma(c[kTurnReal], before, before + c.pressure(n));
      Vec in_im = c[kTurnImag] * before;
      unrolled<3>([&](auto j) BASILAR_INLINE_LAMBDA {
        record(i).re[j] = s.re[j], record(i).im[j] = s.im[j];
        const Vec re = xsimd::fma(feed, in_re, xsimd::fnma(b, s.re[j] + s.re[j], s.re[j]));
        const Vec im = xsimd::fma(feed, in_im, xsimd::fnma(b, s.im[j] + s.im[j], s.im[j]));
        in_re = re + s.re[j], in_im = im + s.im[j];
        s.re[j] = xsimd::fma(c[kTurnReal], re, xsimd::fnma(c[kTurnImag], im, re));
        s.im[j] = xsimd::fma(c[kTurnReal], im, xsimd::fma(c[kTurnImag], re, im));
        if constexpr (j == 2) signal[i] = (c[kDrive] * s.d) * (s.d * s.d) * re;
      });
    });
    each([&](State& s, Lanes, int i) BASILAR_INLINE_LAMBDA {
      signal[i] = s.cell.step(boltzmann(signal[i], record(i).slope), job.outer_cell);
    });
    each([&](State& s, Lanes c, int i) BASILAR_INLINE_LAMBDA {
      const Vec decayed = fast_exp2(c[kDecay] * xsimd::abs(signal[i]));
      const Vec opening = opening_of(c, decayed);
      record(i).decayed = decayed ^ xsimd::bitofsign(signal[i]);
      s.d = xsimd::fma(opening, c[kDPerOpening], c[kMinD]);
      tau[i][n] = xsimd::fma(opening, c[kTauPerOpening], c[kMinTau]);
    });
    each([&](State& s, Lanes c, int i) BASILAR_INLINE_LAMBDA {
      s.gain = schedule_gain(c, job.time + n, s.d, s.gain, record(i).due);
    });
  }
  each([&](State& s, Lanes c, int) BASILAR_INLINE_LAMBDA {
    store(c.all.d + c.lane, s.d), store(c.all.gain + c.lane, s.gain);
    for (int j = 0; j < 3; ++j) {
      store(c.all.turned[j][0] + c.lane, s.re[j]), store(c.all.turned[j][1] + c.lane, s.im[j]);
    }
    s.cell.write(c.all.outer_cell, c.lane);
  });
}

// Runs C1 or C2, with the tuning_at(n) of each sample. It calls record(n, section, the derivative
// of its new v by the zero, and that by the rate, negated).
template <class TuningAt, class Record>
BASILAR_INLINE void cascade(const ZilanyJob& job, Lanes c, ZilanyCascade& state, Tile& output,
                            TuningAt tuning_at, Record record) {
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
      const Vec by_zero = t.gain[p] * xsimd::fma(Vec(0.25f), step - last_step, last);
      last = y[k], last_step = v[k];
      const Vec coasting = xsimd::fnma(t.spring[p], last, xsimd::fnma(t.friction[p], v[k], v[k]));
      step = v[k] = xsimd::fma(t.gain[p], drive, coasting);
      y[k] += step;
      const Vec mean_step = Vec(0.5f) * (step + last_step);
      record(n, k, by_zero,
             xsimd::fma(t.friction[p], (y[k] + last) - mean_step, t.scale[p] * mean_step));
    });
    output[n] = Vec(0.25f) * y[4];
  }
  unrolled<5>([&](auto k) BASILAR_INLINE_LAMBDA {
    store(state.y[k] + c.lane, y[k]), store(state.v[k] + c.lane, v[k]);
  });
}

template <bool Records>
void filter_c1(const ZilanyJob& job, Lanes c, const Tile& tau, Tile& c1, Tape* tape) {
  Tile rate, zero, zero_by_tau;
  for (int n = 0; n < job.samples; ++n) {
    const Zero now = zero_at(c, tau[n]);
    rate[n] = Vec(1.f) / tau[n], zero[n] = now.value;
    if constexpr (Records) {
      tape->chirp[n].rate = rate[n], tape->chirp[n].zero = now.value, zero_by_tau[n] = now.by_tau;
    }
  }
  const auto record = [&](int n, int k, Vec by_zero, Vec against_rate) BASILAR_INLINE_LAMBDA {
    if (Records)
      tape->chirp[n].by_tau[k] =
          xsimd::fma(by_zero, zero_by_tau[n], against_rate * (rate[n] * rate[n]));
  };
  cascade(
      job, c, c.all.c1, c1, [&](int n) BASILAR_INLINE_LAMBDA { return tune(c, rate[n], zero[n]); },
      record);
}

void filter_c2(const ZilanyJob& job, Lanes c, Tile& c2) {
  const Tuning fixed = c2_tuning(c);
  cascade(
      job, c, c.all.c2, c2, [&](int) BASILAR_INLINE_LAMBDA { return fixed; },
      [](auto...) BASILAR_INLINE_LAMBDA {});
}

template <bool Records>
void hair_cell(const ZilanyJob& job, Lanes c, Tile& c1, const Tile& c2, Tape* tape) {
  for (int n = 0; n < job.samples; ++n) {
    const auto [volts, slope] = transduction(c[kC1Weight] * c1[n]);
    if constexpr (Records) tape->hair_cell[n] = {c1[n], c2[n], slope};
    c1[n] = volts;
  }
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

template <bool Records>
void signal_path(const ZilanyJob& job, int channel, const Tile& tau) {
  const Lanes c = lanes_at(job, channel);
  Tile c1, c2;
  Tape* const tape = Records ? &tape_at(job, channel) : nullptr;
  filter_c1<Records>(job, c, tau, c1, tape);
  if (job.bm.data) {
    for (int n = 0; n < job.samples; ++n) store(job.bm.data + n * job.bm.stride + channel, c1[n]);
  }
  if (!job.ihc.data) return;
  filter_c2(job, c, c2);
  hair_cell<Records>(job, c, c1, c2, tape);
  read_delayed(job, c, job.channels - channel, job.ihc.data + channel, job.ihc.stride);
}

template <bool Records>
void run(const ZilanyJob& job) {
  in_vector_groups<4>(job.channels, [&](auto vectors, int first) BASILAR_INLINE_LAMBDA {
    Tile tau[vectors];
    control_path<vectors, Records>(job, first, tau);
    for (int i = 0; i < vectors; ++i) signal_path<Records>(job, first + i * kWidth, tau[i]);
  });
}

}  // namespace

template <>
void run_zilany<kIsa>(const ZilanyJob& job) {
  job.tape ? run<true>(job) : run<false>(job);
}

}  // namespace basilar
