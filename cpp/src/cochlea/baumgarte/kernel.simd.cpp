#include "cochlea/baumgarte/kernel.h"

#include "ops/transpose_tile.h"
#include "runtime/simd.h"

namespace basilar::baumgarte {
namespace {

using xsimd::fma, xsimd::fnma;

constexpr int kRowSize = kColumns * kWidth;

struct Row {
  float* data;

  BASILAR_INLINE Vec operator[](Column column) const { return load(data + column * kWidth); }
  BASILAR_INLINE void set(Column column, Vec value) const { store(data + column * kWidth, value); }
};

// The wave that enters each stretch. Line `Outside` of the matrix is for the wave from outside.
template <int Outside>
BASILAR_INLINE Vec entering(const float* matrix, const float* sums, double outside) {
  Vec parts[4] = {0.f, 0.f, 0.f, 0.f};
  unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
    if (i != Outside) parts[i % 4] = fma(load(matrix + i * kWidth), Vec(sums[i]), parts[i % 4]);
  });
  return fma(load(matrix + Outside * kWidth), Vec(static_cast<float>(outside)),
             (parts[0] + parts[1]) + (parts[2] + parts[3]));
}

BASILAR_INLINE void fill_margins(float* amplified, int rows) {
  unrolled<kReach>([&](auto i) BASILAR_INLINE_LAMBDA {
    store(amplified + (i - kReach) * kWidth,
          xsimd::bitwise_cast<float>(xsimd::slide_left<sizeof(float)>(
              xsimd::bitwise_cast<std::int32_t>(load(amplified + (rows + i - kReach) * kWidth)))));
    store(amplified + (rows + i) * kWidth,
          xsimd::bitwise_cast<float>(xsimd::slide_right<sizeof(float)>(
              xsimd::bitwise_cast<std::int32_t>(load(amplified + i * kWidth)))));
  });
}

// Carries `down` through each stretch, and returns the stretches' sums for the way back. The hair
// cells' drive is worked out here too, while the recurrence waits on itself.
BASILAR_INLINE Vec go_down(float* table, int rows, const float* amplified, const float* weights,
                           Vec& down) {
  constexpr int kTogether = 4;
  Vec sums = 0.f;
  for (int first = rows - kTogether; first >= 0; first -= kTogether) {
    Vec drives[kTogether];
    const auto near = [&](int i)
                          BASILAR_INLINE_LAMBDA { return load(amplified + (first + i) * kWidth); };
    unrolled<kTogether>([&](auto i) BASILAR_INLINE_LAMBDA { drives[i] = near(i); });
    unrolled<kReach>([&](auto k) BASILAR_INLINE_LAMBDA {
      const Vec weight(weights[k + 1]);
      unrolled<kTogether>([&](auto i) BASILAR_INLINE_LAMBDA {
        drives[i] = fma(weight, near(i - k - 1) + near(i + k + 1), drives[i]);
      });
    });
    unrolled<kTogether>([&](auto step) BASILAR_INLINE_LAMBDA {
      constexpr int i = kTogether - 1 - step;
      const Row row = {table + (first + i) * kRowSize};
      const Vec shunt = row[kShunt], leak = row[kLeak], flow = fnma(leak, down, shunt);
      row.set(kDrive, drives[i]), row.set(kDown, down), row.set(kFlow, flow);
      sums = fma(row[kUpToEnd], flow, sums);
      down = fma(1.f - leak, down, shunt - row[kLeaving]);
    });
  }
  return sums;
}

BASILAR_INLINE Vec second_resonator(Row row, Vec drive, Vec voltage) {
  const Vec capacitor = row[kSecondCapacitor], coil = row[kSecondCoil];
  const Vec held = fma(row[kSecondLoss], capacitor, row[kSecondPull] * coil);
  const Vec change = fnma(row[kSecondLoad], voltage, xsimd::fms(row[kSecondGain], drive, held));
  const Vec output = capacitor + change;
  row.set(kSecondCapacitor, output + change), row.set(kSecondCoil, coil + output);
  return output;
}

// Carries `up` through each stretch and updates its sections. Returns the stretches' sums for the
// next sample's way down.
template <bool Ihc>
BASILAR_INLINE Vec go_up(float* table, int rows, float* amplified, float saturation, Vec& up) {
  const Vec linear_term(20 * saturation), square_term(10 * saturation);
  Vec sums = 0.f;
  for (int i = 0; i < rows; ++i) {
    const Row row = {table + i * kRowSize};
    const Vec drop = row[kGamma] * up, bm = row[kLeaving] - drop, incident = bm - drop;
    up = (up + row[kFlow]) - drop;
    const Vec shunt = xsimd::fms(row[kTwoBeta], up + row[kDown], row[kShunt]);

    // The net loss is tiny, and keeps its digits only apart from the incident wave.
    const Vec drive = row[kDrive], change = fnma(row[kLoss], incident, row[kGain] * drive);
    const Vec voltage = incident + change, reflected = voltage + change;
    const Vec size = xsimd::abs(voltage);
    store(amplified + i * kWidth,
          voltage / xsimd::sqrt(fma(fma(square_term, size, linear_term), size, Vec(1.f))));

    const Vec stored = row[kStored] + reflected, leaving = fnma(row[kKappa], stored, reflected);
    row.set(kShunt, shunt), row.set(kLeaving, leaving), row.set(kStored, stored + leaving);
    sums = fma(row[kDownToEnd], shunt - leaving, sums);

    row.set(kBm, bm);
    if constexpr (Ihc) row.set(kIhc, voltage + second_resonator(row, drive, voltage));
  }
  return sums;
}

// Puts a column in the order of the sections.
BASILAR_INLINE void write(float* table, int rows, Column column, const Block& output, int sample) {
  float* const sections = output.data + sample * output.stride;
  const std::ptrdiff_t room = output.stride;
  for (int first = 0; first < rows; first += kWidth) {
    Vec tile[kWidth];
    unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
      tile[i] = Row{table + (first + i) * kRowSize}[column];
    });
    transpose_tile(tile);
    unrolled<kWidth>([&](auto lane) BASILAR_INLINE_LAMBDA {
      if (lane * rows + first < room) store(sections + lane * rows + first, tile[lane]);
    });
  }
}

template <bool Ihc>
void run_samples(Ladder& state, const float* sound, int samples, const Block bm, const Block ihc) {
  Ladder ladder = state;
  const Globals& globals = ladder.globals;
  const MiddleEar& share = globals.middle_ear;
  float* const amplified = ladder.amplified + kReach * kWidth;
  alignas(Vec) float lanes[kWidth];
  for (int n = 0; n < samples; ++n) {
    const double source =
        sound[n] * (sound[n] < 0 ? globals.negative_volts : globals.positive_volts);
    const double fed = 600 * share.source * source - share.shunt_coil * ladder.shunt_coil;
    const double tuned = ladder.series_coil - ladder.capacitor;
    const double bridged = (1 - share.bridge) * tuned;
    const double at_base = globals.at_oval_window ? source : -(fed + bridged);

    Vec down = entering<0>(ladder.down_matrix, ladder.down_sums, at_base);
    fill_margins(amplified, ladder.rows);
    store(lanes, go_down(ladder.table, ladder.rows, amplified, globals.weights, down));

    const double at_apex = down.first(), held = ladder.apex;
    ladder.apex = (held - globals.apex_loss * held) - globals.apex_port * (held - at_apex);
    Vec up = entering<kWidth - 1>(ladder.up_matrix, lanes, (ladder.apex + held) / 2 - at_apex);
    go_up<Ihc>(ladder.table, ladder.rows, amplified, globals.saturation, up)
        .store_unaligned(ladder.down_sums);

    if (!globals.at_oval_window) {
      store(lanes, up);
      const double difference = 2 * lanes[kWidth - 1];  // U - D at the base
      const double back = bridged - share.branch * difference;
      const double loop = back - share.bridge * tuned - tuned;
      ladder.shunt_coil += fed - back - (difference - (fed + bridged));
      ladder.capacitor -= share.capacitor * loop;
      ladder.series_coil = -ladder.series_coil - share.series_coil * loop;
    }

    if (bm.data) write(ladder.table, ladder.rows, kBm, bm, n);
    if constexpr (Ihc) write(ladder.table, ladder.rows, kIhc, ihc, n);
  }
  state = ladder;
}

}  // namespace

template <>
int vector_width<kIsa>() {
  return kWidth;
}

template <>
void run<kIsa>(Ladder& ladder, const float* sound, int samples, const Block& bm, const Block& ihc) {
  (ihc.data ? run_samples<true> : run_samples<false>)(ladder, sound, samples, bm, ihc);
}

}  // namespace basilar::baumgarte
