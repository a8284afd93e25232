// The steps of hair_cell.simd.h transposed. Each takes the gradient with respect to its result, and
// moves the gradient of its state from after the sample to before it.
#pragma once

#include <numbers>

#include "cochlea/carfac/hair_cell.simd.h"

namespace basilar::carfac {
namespace {

template <class V>
class HairCellsBackward : HairCells<V> {
 public:
  using HairCells<V>::HairCells;

  BASILAR_INLINE V highpass(V& grad_offset, V grad_bm) const {
    const V grad_y = xsimd::fma(this->highpass_, grad_offset, grad_bm);
    grad_offset -= grad_y;
    return grad_y;
  }

  // Returns the gradient of the motion. The synapse's `grad_result` is that of the new depletion.
  template <Style kStyle>
  BASILAR_INLINE V step(Cell<V>& grad, const Step<V>& was, V grad_result) const {
    if constexpr (kStyle == Style::hwr) {
      return xsimd::select((was.bm > V(0)) & (was.bm < V(2)), grad_result, V(0));
    }
    const auto [open, slope] = opening(was.bm);
    const V before = was.depletion, charged_slope = xsimd::fnma(slope, before, slope);
    if constexpr (kStyle == Style::one_cap) {
      const V grad_nap = grad.nap + grad_result;
      const V grad_flow = xsimd::fma(this->smooth_, grad_nap, grad.second);
      const V grad_current = xsimd::fma(this->flow_scale_, grad_flow, grad.depletion);
      grad.nap = xsimd::fnma(this->smooth_, grad_nap, grad_nap);
      grad.second = this->keep_smooth_ * grad_flow;
      grad.depletion -= xsimd::fma(this->recover1_, grad.depletion, open * grad_current);
      return grad_current * charged_slope;
    }
    const V kept = this->keep1_ - open;
    V grad_depletion = grad.depletion;
    if constexpr (kStyle == Style::two_cap) {
      const V grad_nap = grad.nap + grad_result, grad_flow = grad_nap + grad.second;
      const V drained = this->flow_drain_ * xsimd::fma(before, kept, open);
      const V charge = xsimd::fnma(this->flow_drain_, was.second, this->flow_scale_);
      grad.nap = this->keep_smooth_ * grad_nap;
      grad.second = xsimd::fnma(drained, grad_flow, this->keep2_ * grad.second);
      grad_depletion = xsimd::fma(grad_flow, charge, grad_depletion);
    } else {
      grad_depletion += grad_result;
    }
    grad.depletion = grad_depletion * kept;
    return grad_depletion * charged_slope;
  }

  // Returns the gradient of the depletion from which `closed` was made.
  BASILAR_INLINE V release(Fibers<V>& grad, V closed, const Reservoirs<V>& was, V grad_nap) const {
    V grad_exponent(0);
    unrolled<kFiberClasses>([&](auto i) BASILAR_INLINE_LAMBDA {
      V &rate = grad.rate[i], &spent = grad.spent[i];
      rate = xsimd::fma(this->weight_[i], grad_nap, rate);
      const V open = V(1) / xsimd::fma(this->odds_[i], closed, V(1));
      const V through = open * xsimd::fma(this->to_rate_, rate, this->to_reservoir_ * spent);
      rate = xsimd::fnma(this->smooth_, rate, rate);
      spent -= xsimd::fma(this->refill_, spent, through);
      grad_exponent = xsimd::fma(through, (V(1) - was.spent[i]) * (V(1) - open), grad_exponent);
    });
    return grad_exponent * (this->per_width_ * splat<V>(std::numbers::ln2));
  }

 private:
  struct Opening {
    V value, slope;
  };

  BASILAR_INLINE Opening opening(V bm) const {
    const V z = xsimd::max(bm + splat<V>(kOpensAt), V(0)), square = z * z;
    const V inverse = V(1) / xsimd::fma(square, z, square + splat<V>(kKnee));
    const V shared = this->alpha_ * square * inverse;
    return {shared * z, shared * ((square + splat<V>(3 * kKnee)) * inverse)};
  }
};

}  // namespace
}  // namespace basilar::carfac
