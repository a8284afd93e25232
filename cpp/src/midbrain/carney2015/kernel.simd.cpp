#include "midbrain/carney2015/kernel.h"

#include "runtime/simd.h"

namespace basilar::carney {
namespace {

struct Alpha {
  Vec first, second;

  BASILAR_INLINE Vec filter(Vec step, Vec x) {
    second = xsimd::fma(step, first - second, second);
    first = xsimd::fma(step, x - first, first);
    return second;
  }

  // Of all that it would still give without input.
  Vec tail(float step) const { return (first + (1 - step) * second) / step; }
};

// One vector of one cell, in registers.
struct CellState {
  CellState() = default;
  BASILAR_INLINE CellState(const Job& job, int cell, int lane)
      : rows(job.state + std::ptrdiff_t{lane / kLanes} * job.rows * kLanes + lane % kLanes) {
    for (int c = 0; c < cell; ++c) rows += (kFilterRows + job.coefficients[c].slots) * kLanes;
    e = {load(rows), load(rows + kLanes)}, i = {load(rows + 2 * kLanes), load(rows + 3 * kLanes)};
    line = rows + kFilterRows * kLanes;
    end = line + job.coefficients[cell].slots * kLanes, next = line + job.slot[cell] * kLanes;
  }

  BASILAR_INLINE void save() const {
    store(rows, e.first), store(rows + kLanes, e.second);
    store(rows + 2 * kLanes, i.first), store(rows + 3 * kLanes, i.second);
  }

  BASILAR_INLINE Vec delayed(Vec x) {
    store(next, x);
    if ((next += kLanes) == end) next = line;
    return load(next);
  }

  Alpha e, i;
  float *rows, *line, *end, *next;
};

template <int Cells>
void run(const Job job) {  // a copy that no store can alias
  for (int lane = 0; lane < job.lanes; lane += kWidth) {
    CellState cells[Cells];
    unrolled<Cells>([&](auto c) BASILAR_INLINE_LAMBDA { cells[c] = CellState(job, c, lane); });
    for (std::ptrdiff_t n = 0, at = lane; n < job.samples; ++n, at += job.input.stride) {
      Vec e = load(job.input.data + at), i = e;
      unrolled<Cells>([&](auto c) BASILAR_INLINE_LAMBDA {
        const Coefficients& k = job.coefficients[c];
        const Vec inhibition = k.gain_i * cells[c].delayed(cells[c].i.filter(k.step_i, i));
        i = xsimd::max(xsimd::fms(Vec(k.gain_e), cells[c].e.filter(k.step_e, e), inhibition),
                       Vec(0.f));
        if (c == kNucleus) e = i;
        if (job.outputs[c].data) store(job.outputs[c].data + at, i);
      });
    }
    unrolled<Cells>([&](auto c) BASILAR_INLINE_LAMBDA { cells[c].save(); });
  }
}

void run_backward(const BackwardJob job, int c, int lane) {
  const Coefficients k = job.forward.coefficients[c];
  float* grad_e = c == kNucleus ? job.grad_input.data : job.grad_outputs[kNucleus].data;
  float* grad_i = c == kNucleus ? job.grad_input.data : job.grad_outputs[c - 1].data;
  const auto add = [](float* to, Vec grad) BASILAR_INLINE_LAMBDA { store(to, load(to) + grad); };
  CellState cell(job.forward, c, lane);
  for (std::ptrdiff_t n = job.forward.samples - 1; n >= 0; --n) {
    const std::ptrdiff_t at = n * job.grad_input.stride + lane;
    const Vec grad = xsimd::select(load(job.forward.outputs[c].data + at) > Vec(0.f),
                                   load(job.grad_outputs[c].data + at), Vec(0.f));
    add(grad_e + at, k.gain_e * cell.e.filter(k.step_e, grad));
    add(grad_i + at, -k.gain_i * cell.i.filter(k.step_i, cell.delayed(grad)));
  }
  cell.save();
  if (!job.is_start) return;
  Vec tail = cell.i.tail(k.step_i);
  for (int slot = 1; slot < k.slots; ++slot) tail += cell.delayed(Vec(0.f));
  add(grad_e + lane, k.gain_e * cell.e.tail(k.step_e));
  add(grad_i + lane, -k.gain_i * tail);
}

}  // namespace

template <>
void run_cells<kIsa>(const Job& job) {
  unrolled<kCells>([&](auto last) {
    if (job.cells == last + 1) run<last + 1>(job);
  });
}

template <>
void run_cells_backward<kIsa>(const BackwardJob& job) {
  for (int lane = 0; lane < job.forward.lanes; lane += kWidth) {
    for (int cell = job.forward.cells - 1; cell >= 0; --cell) run_backward(job, cell, lane);
  }
}

}  // namespace basilar::carney
