// One sample of CARFAC's inner hair cells (Lyon et al. 2024), for a vector of channels.
#pragma once

#include "cochlea/carfac/kernel.h"
#include "cochlea/carfac/lanes.simd.h"
#include "runtime/simd_math.h"

namespace basilar::carfac {
namespace {

// The conductance is z³ / (z³ + z² + kKnee), with z = max(bm + kOpensAt, 0).
constexpr double kOpensAt = 0.175, kKnee = 0.1;

template <class V>
class HairCells {
 public:
  BASILAR_INLINE HairCells(const HairCell& cell, double highpass)
      : highpass_(splat<V>(highpass)),
        alpha_(splat<V>(cell.alpha)),
        recover1_(splat<V>(1 - cell.keep1)),
        keep1_(splat<V>(cell.keep1)),
        keep2_(splat<V>(cell.keep2)),
        keep_smooth_(splat<V>(cell.keep_smooth)),
        flow_scale_(splat<V>(cell.flow_scale)),
        resting_flow_(splat<V>(cell.resting_flow)),
        flow_drain_(splat<V>(cell.flow_drain)),
        smooth_(splat<V>(1 - cell.keep_smooth)),
        resting_depletion_(splat<V>(cell.resting_depletion)),
        per_width_(splat<V>(cell.per_width)),
        refill_(splat<V>(cell.refill)),
        to_rate_(splat<V>(cell.release_to_rate)),
        to_reservoir_(splat<V>(cell.release_to_reservoir)),
        resting_nap_(splat<V>(cell.resting_nap)) {
    unrolled<kFiberClasses>([&](auto i) BASILAR_INLINE_LAMBDA {
      odds_[i] = splat<V>(cell.odds[i]), weight_[i] = splat<V>(cell.weight[i]);
    });
  }

  // Turns a stage's output into the membrane's motion.
  BASILAR_INLINE V highpass(V& offset, V y) const {
    const V bm = y - offset;
    offset = xsimd::fma(highpass_, bm, offset);
    return bm;
  }

  // The share of the first capacitor's charge that drains in a sample.
  BASILAR_INLINE V opening(V bm) const {
    const V z = xsimd::max(bm + splat<V>(kOpensAt), V(0)), square = z * z, cube = square * z;
    return alpha_ * (cube / (cube + (square + splat<V>(kKnee))));
  }

  // Takes the opening, or for the rectifier the motion. The activity pattern is then in `cell`,
  // unless release() has yet to follow.
  template <Style kStyle>
  BASILAR_INLINE void step(Cell<V>& cell, V open) const {
    if constexpr (kStyle == Style::hwr) {
      cell.nap = xsimd::min(xsimd::max(open, V(0)), V(2));
      return;
    }
    const V before = cell.depletion;
    if constexpr (kStyle == Style::one_cap) {
      // This capacitor is slow, so its small step is worked out by itself.
      const V current = xsimd::fnma(open, before, open);
      cell.depletion += xsimd::fnma(recover1_, before, current);
      const V flow = xsimd::fms(current, flow_scale_, resting_flow_);
      cell.second = xsimd::fma(keep_smooth_, cell.second, flow);
      cell.nap = xsimd::fma(smooth_, cell.second - cell.nap, cell.nap);
      return;
    }
    const V depletion = cell.depletion = xsimd::fma(before, keep1_ - open, open);
    if constexpr (kStyle == Style::two_cap) {
      const V charge = xsimd::fnma(flow_drain_, cell.second, flow_scale_);
      const V flow = xsimd::fms(depletion, charge, resting_flow_);
      cell.second = xsimd::fma(keep2_, cell.second, flow);
      cell.nap = xsimd::fma(keep_smooth_, cell.nap, flow);
    } else {
      // The classes' sigmoids have one width, so they share an exponential.
      cell.second = exp2((resting_depletion_ - depletion) * per_width_);
    }
  }

  // The synapse. Takes the `second` that step() left, and returns the activity pattern.
  BASILAR_INLINE V release(Fibers<V>& fibers, V closed) const {
    V nap = resting_nap_;
    unrolled<kFiberClasses>([&](auto i) BASILAR_INLINE_LAMBDA {
      V &rate = fibers.rate[i], &spent = fibers.spent[i];
      const V open = V(1) / xsimd::fma(odds_[i], closed, V(1)),
              flow = xsimd::fnma(spent, open, open);
      rate += xsimd::fms(to_rate_, flow, smooth_ * rate);
      spent += xsimd::fms(to_reservoir_, flow, refill_ * spent);
      nap = xsimd::fma(weight_[i], rate, nap);
    });
    return nap;
  }

 protected:
  // Long before the limits, a sigmoid is fully open or shut.
  BASILAR_INLINE static V exp2(V x) {
    if constexpr (std::is_same_v<V, Vec>) {
      return fast_exp2(xsimd::clip(x, V(-120), V(120)));
    } else {
      return xsimd::exp2(x);
    }
  }

  V highpass_, alpha_, recover1_, keep1_, keep2_, keep_smooth_, flow_scale_, resting_flow_,
      flow_drain_;
  V smooth_, resting_depletion_, per_width_, refill_, to_rate_, to_reservoir_, resting_nap_;
  V odds_[kFiberClasses], weight_[kFiberClasses];
};

}  // namespace
}  // namespace basilar::carfac
