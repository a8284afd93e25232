#include "spikes/event_lanes.h"
#include "synapse/sumner2002/constants.h"
#include "synapse/sumner2002/quantal_kernel.h"

namespace basilar::sumner {
namespace {

using xsimd::fma;
using xsimd::fnma;
using xsimd::select;
using Fibers = QuantalState<Vec, IntVec>;

// When a wait that was due at `due` under the hazard `before` ends, if that changes at `now`.
BASILAR_INLINE Vec rescaled(Vec due, Vec now, Vec before, Vec after) {
  return fma(due - now, before / after, now);
}

BASILAR_INLINE Vec release_hazard(Vec pool) { return xsimd::max(pool, Vec(kNoHazard)); }

BASILAR_INLINE Vec replenish_hazard(const QuantalCoefficients& k, Vec missing) {
  return fma(xsimd::max(missing, Vec(0.f)), Vec(k.replenish), Vec(kNoHazard));
}

BASILAR_INLINE Vec refill_hazard(const QuantalCoefficients& k, Vec missing, Vec stored) {
  return fma(stored, Vec(k.reprocess), replenish_hazard(k, missing));
}

// Returns how many quanta are left after the sample in which the sum reaches `summed`.
BASILAR_INLINE Vec release(Fibers& f, Vec summed) {
  Vec kept = f.pool;
  Mask due = f.release_due < summed;
  do {
    kept -= one_if(due);
    const Vec wait = exponential(f.counter, f.key, due) / release_hazard(kept);
    f.release_due = select(due, f.release_due + wait, f.release_due);
    due = f.release_due < summed;
  } while (xsimd::any(due));
  return kept;
}

// Takes the other flows of that sample, also from the stores before it.
BASILAR_INLINE void refill(const QuantalCoefficients& k, Fibers& f, Vec sample, Vec summed,
                           Vec kept) {
  const Vec cleft =
      f.cleft * fast_exp2(xsimd::max((sample - f.cleft_at) * k.log2_cleft_keeps, Vec(-60.f)));
  const Vec end = sample + 1.f, released = f.pool - kept, taken_up(kTakenUp);
  Vec missing = k.full_pool - f.pool, stored = whole(f.store), pool = kept;
  Mask due = f.refill_due < end;
  do {
    // The wait counts the whole quanta that the store will hold. One that it holds only in part as
    // yet, with the rest still in the cleft, does not return.
    const Vec past_made =
        xsimd::fms(uniform(f.counter, f.key, due), refill_hazard(k, missing, stored),
                   replenish_hazard(k, missing));
    const Vec ready = whole(fnma(taken_up, cleft, f.store));
    const Vec made = one_if(due & (past_made <= 0.f));
    const Vec returned = one_if(due & (past_made > 0.f) & (past_made <= ready * k.reprocess));
    pool += made + returned, missing -= made, stored -= returned, f.store -= returned;
    const Vec wait = exponential(f.counter, f.key, due) / refill_hazard(k, missing, stored);
    f.refill_due = select(due, f.refill_due + wait, f.refill_due);
    due = f.refill_due < end;
  } while (xsimd::any(due));

  f.pool = pool;
  f.cleft = fma(cleft, Vec(k.cleft_keeps), released), f.cleft_at = end;
  f.store = fma(taken_up, released, f.store);
  f.release_due = rescaled(f.release_due, summed, release_hazard(kept), release_hazard(pool));
  f.refill_due = rescaled(f.refill_due, end, refill_hazard(k, missing, stored),
                          refill_hazard(k, k.full_pool - pool, whole(f.store)));
}

BASILAR_INLINE Mask fire(const QuantalCoefficients& k, Fibers& f, Vec sample, Mask released) {
  const Vec recovered = sample - f.recovers_from + 1.f;
  const Mask fires = released & (recovered > k.recovery * exponential(f.counter, f.key, released));
  f.recovers_from = select(fires, sample + k.dead, f.recovers_from);
  return fires;
}

}  // namespace

template <>
void sum_hazards<kIsa>(const Block& given, int samples, float* totals, float* sums) {
  const Block chance = given;
  for (int lane = 0; lane < kLanes; lane += kWidth) {
    Vec sum = load(totals + lane);
    for (int n = 0; n < samples; ++n) {
      const Vec p = xsimd::min(load(chance.data + n * chance.stride + lane), Vec(1 - 0x1p-24f));
      sum = fnma(Vec(std::numbers::ln2), fast_log2_1p(-p), sum);
      store(sums + n * kLanes + lane, sum);
    }
    store(totals + lane, sum);
  }
}

// Each step goes through all the vectors, so that their long waits overlap.
template <>
void run_round<kIsa>(QuantalRound& round) {
  constexpr int kCapacity = QuantalRound::kCapacity;
  const QuantalCoefficients k = round.coefficients;
  const float* const sums = round.sums;
  const int count = round.count, vectors = (count + kWidth - 1) / kWidth;
  for (int i = 0; i < kWidth; ++i) round.due[count + i] = round.due[count - 1];

  Fibers fibers[kCapacity / kWidth];
  IntVec at[kCapacity / kWidth];
  for (int v = 0; v < vectors; ++v) {
    load_records(round.fibers, round.due + v * kWidth, fibers[v]);
    at[v] = fibers[v].column + round.first * kLanes;
  }
  // Bisects for the next release, or the last sample if there is none.
  for (int length = round.end - round.first; length > 1; length -= length / 2) {
    const int step = length / 2 * kLanes;
    for (int v = 0; v < vectors; ++v) {
      const Mask later = Vec::gather(sums + (step - kLanes), at[v]) <= fibers[v].release_due;
      at[v] = select(xsimd::batch_bool_cast<std::int32_t>(later), at[v] + step, at[v]);
    }
  }
  Vec sample[kCapacity / kWidth], summed[kCapacity / kWidth], total[kCapacity / kWidth],
      kept[kCapacity / kWidth];
  for (int v = 0; v < vectors; ++v) {
    const Fibers& f = fibers[v];
    const Vec next_release = xsimd::to_float(at[v] - f.column) * (1.f / kLanes);
    const IntVec n = xsimd::to_int(xsimd::min(next_release, f.refill_due));
    sample[v] = xsimd::to_float(n);
    summed[v] = Vec::gather(sums, f.column + n * kLanes);
    total[v] = Vec::gather(sums + (round.end - 1) * kLanes, f.column);
  }
  for (int v = 0; v < vectors; ++v) kept[v] = release(fibers[v], summed[v]);

  alignas(64) std::int32_t samples[kCapacity], trains[kCapacity], quanta[kCapacity],
      fired[kCapacity], stays[kCapacity];
  for (int v = 0; v < vectors; ++v) {
    Fibers& f = fibers[v];
    const int first = v * kWidth;
    xsimd::to_int(f.pool - kept[v]).store_aligned(quanta + first);
    xsimd::to_int(one_if(fire(k, f, sample[v], kept[v] < f.pool))).store_aligned(fired + first);
    (xsimd::to_int(sample[v]) + static_cast<std::int32_t>(round.span_start))
        .store_aligned(samples + first);
    f.train.store_aligned(trains + first);
  }
  for (int v = 0; v < vectors; ++v) refill(k, fibers[v], sample[v], summed[v], kept[v]);
  for (int v = 0; v < vectors; ++v) {
    const Fibers& f = fibers[v];
    const Mask again = (f.release_due < total[v]) | (f.refill_due < static_cast<float>(round.end));
    xsimd::to_int(one_if(again)).store_aligned(stays + v * kWidth);
    store_records(f, round.fibers, round.due + v * kWidth);
  }

  int releases = 0, spikes = 0, staying = 0;
  for (int i = 0; i < count; ++i) {
    round.release[releases] = round.spike[spikes] = {static_cast<std::uint32_t>(samples[i]),
                                                     static_cast<std::uint32_t>(trains[i])};
    round.quanta[releases] = quanta[i];
    round.due[staying] = round.due[i];
    releases += quanta[i] > 0, spikes += fired[i], staying += stays[i];
  }
  round.releases = releases, round.spikes = spikes, round.count = staying;
}

}  // namespace basilar::sumner
