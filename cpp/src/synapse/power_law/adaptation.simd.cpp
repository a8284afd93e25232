#include "runtime/simd.h"
#include "synapse/power_law/adaptation_kernel.h"

namespace basilar {
namespace {

// The first fast modes leak so much that float32 holds 1 - leak well enough, which saves an add.
constexpr int kLeakyModes = 9;

// Moves the span's outputs into the lasting modes, and subtracts their inhibition from the line.
void update_lasting(const PathDesign& design, int modes, float* __restrict within_span,
                    double* __restrict lasting, AdaptationLanes::Path& path) {
  double taken[kLanes], now[kLanes] = {}, then[kLanes] = {};
  for (int lane = 0; lane < kLanes; ++lane) {
    taken[lane] = within_span[lane];
    path.older_inhibition[lane] -= design.weight[modes - 1] * within_span[lane];
    within_span[lane] = 0;
  }
  for (int j = 0; j < kLastingModes; ++j, lasting += kLanes) {
    const double keep = design.lasting_keep[j], take = design.lasting_take[j];
    const double weight = design.lasting_weight[j], later_weight = keep * weight;
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      lasting[lane] = keep * lasting[lane] + take * taken[lane];
      now[lane] += weight * lasting[lane];
      then[lane] += later_weight * lasting[lane];
    }
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    path.line[lane] -= static_cast<float>(now[lane]);
    path.slope[lane] -= static_cast<float>((then[lane] - now[lane]) * (1.0 / kSpanSteps));
  }
}

void begin_span(const AdaptationJob& job) {
  AdaptationLanes& lanes = *job.lanes;
  auto& [fast, slow] = lanes.paths;
  for (int lane = 0; lane < kLanes; lane += kWidth) {
    const Vec deviation = load(lanes.noise_deviation + lane);
    const Vec now = load(lanes.noise + lane), then = load(job.next_noise + lane);
    store(fast.line + lane, deviation * now);
    store(fast.slope + lane, deviation * (then - now) * (1.f / kSpanSteps));
    store(lanes.noise + lane, then);
    store(slow.line + lane, Vec(0.f)), store(slow.slope + lane, Vec(0.f));
  }
  for (int path = 0, modes = 0; job.design->exact && path < kPaths; ++path) {
    modes += kExactModes[path];
    update_lasting(job.design->paths[path], kExactModes[path], job.modes + (modes - 1) * kLanes,
                   job.lasting + path * kLastingModes * kLanes, lanes.paths[path]);
  }
}

// Each path's input, for one vector of fibres. `pick` takes their drives out of a row.
template <class Pick>
BASILAR_INLINE void fill_inputs(const AdaptationJob& job, int lane, Vec* fast, Vec* slow,
                                Pick pick) {
  const AdaptationLanes& lanes = *job.lanes;
  const Vec gain = load(lanes.gain + lane), offset = load(lanes.offset + lane);
  const Vec fast_line = load(lanes.paths[0].line + lane),
            slow_line = load(lanes.paths[1].line + lane);
  const Vec fast_slope = load(lanes.paths[0].slope + lane);
  const Vec slow_slope = load(lanes.paths[1].slope + lane);
  const Vec begins = load(lanes.first_step + lane) + (job.position - job.first_step);
  Vec position(static_cast<float>(job.position));
  for (int step = 0; step < job.steps; ++step, position += 1.f) {
    const std::ptrdiff_t at = step * job.stride + lanes.source[lane];
    const Vec x = xsimd::fma(gain, pick(job.drive + at),
                             job.constant ? offset * pick(job.constant + at) : offset);
    Vec to_fast = x + xsimd::fma(position, fast_slope, fast_line);
    Vec to_slow = x + xsimd::fma(position, slow_slope, slow_line);
    if (job.constant) {
      to_fast = xsimd::select(position >= begins, to_fast, Vec(0.f));
      to_slow = xsimd::select(position >= begins, to_slow, Vec(0.f));
    }
    fast[step] = to_fast, slow[step] = to_slow;
  }
}

BASILAR_INLINE void fill_inputs(const AdaptationJob& job, int lane, Vec* fast, Vec* slow) {
  const std::int32_t* source = job.lanes->source + lane;
  const int spread = source[kWidth - 1] - source[0];
  if (spread == 0) {
    fill_inputs(job, lane, fast, slow, [](const float* row) { return Vec(*row); });
  } else if (spread == kWidth - 1) {
    fill_inputs(job, lane, fast, slow, [](const float* row) { return Vec::load_unaligned(row); });
  } else {
    const auto index = xsimd::bitwise_cast<std::uint32_t>(IntVec::load_aligned(source) - *source);
    fill_inputs(job, lane, fast, slow,
                [=](const float* row) { return xsimd::swizzle(Vec::load_unaligned(row), index); });
  }
}

// One path of one vector of fibres, in registers.
template <int Modes, int Leaky>
struct Path {
  Vec modes[Modes], out, older_inhibition;

  BASILAR_INLINE void read(const AdaptationLanes::Path& path, const float* rows, int lane) {
    out = load(path.out + lane), older_inhibition = load(path.older_inhibition + lane);
    unrolled<Modes>([&](auto j)
                        BASILAR_INLINE_LAMBDA { modes[j] = load(rows + j * kLanes + lane); });
  }

  BASILAR_INLINE void write(AdaptationLanes::Path& path, float* rows, int lane) const {
    store(path.out + lane, out), store(path.older_inhibition + lane, older_inhibition);
    unrolled<Modes>([&](auto j)
                        BASILAR_INLINE_LAMBDA { store(rows + j * kLanes + lane, modes[j]); });
  }

  // The sum over the modes runs a step ahead, so that the next output does not wait for it.
  template <class Rectify>
  BASILAR_INLINE void step(const PathDesign& design, Vec input, Rectify rectify) {
    out = rectify(xsimd::fnma(Vec(design.immediate), out, input - older_inhibition));
    constexpr int kSums = Modes > 4 ? 3 : 2;
    Vec sums[kSums];
    unrolled<Modes>([&](auto j) BASILAR_INLINE_LAMBDA {
      const Vec weight(design.weight[j]);
      sums[j % kSums] =
          j < kSums ? weight * modes[j] : xsimd::fma(weight, modes[j], sums[j % kSums]);
      modes[j] = j < Leaky ? xsimd::fma(Vec(design.keep[j]), modes[j], out)
                           : modes[j] + xsimd::fnma(Vec(design.leak[j]), modes[j], out);
    });
    older_inhibition = sums[0] + (kSums == 3 ? sums[1] + sums[kSums - 1] : sums[1]);
  }
};

enum class Pass { forward, recording, backward };

template <Pass Run, int FastModes, int SlowModes>
void adapt_vector(const AdaptationJob job, int lane) {
  Vec fast_input[kSpanSteps], slow_input[kSpanSteps];
  fill_inputs(job, lane, fast_input, slow_input);
  Path<FastModes, kLeakyModes> fast;
  Path<SlowModes, 0> slow;
  fast.read(job.lanes->paths[0], job.modes, lane);
  slow.read(job.lanes->paths[1], job.modes + FastModes * kLanes, lane);
  const auto& [fast_design, slow_design] = job.design->paths;
  const Vec zero(0.f), one(1.f), two(2.f);
  for (int step = 0; step < job.steps; ++step) {
    const int at = (Run == Pass::backward ? -step : step) * kLanes + lane;
    const Vec active = Run == Pass::backward ? load(job.active + at) : zero;
    const auto rectifier = [&](auto passes) BASILAR_INLINE_LAMBDA {
      return [=](Vec x) BASILAR_INLINE_LAMBDA {
        return Run == Pass::backward ? xsimd::select(passes, x, zero) : xsimd::max(x, zero);
      };
    };
    fast.step(fast_design, fast_input[step], rectifier(xsimd::abs(active - two) == one));
    slow.step(slow_design, slow_input[step], rectifier(active >= two));
    store(job.rate + at, fast.out + slow.out);
    if constexpr (Run == Pass::recording) {
      store(job.active + at,
            xsimd::select(fast.out > zero, one, zero) + xsimd::select(slow.out > zero, two, zero));
    }
  }
  fast.write(job.lanes->paths[0], job.modes, lane);
  slow.write(job.lanes->paths[1], job.modes + FastModes * kLanes, lane);
}

template <Pass Run>
void adapt_group(const AdaptationJob& job) {
  if (job.position == 0) begin_span(job);
  for (int lane = 0; lane < job.fibers; lane += kWidth) {
    job.design->exact ? adapt_vector<Run, kExactModes[0], kExactModes[1]>(job, lane)
                      : adapt_vector<Run, kApproximateModes[0], kApproximateModes[1]>(job, lane);
  }
}

}  // namespace

template <>
void adapt<kIsa>(const AdaptationJob& job) {
  job.active ? adapt_group<Pass::recording>(job) : adapt_group<Pass::forward>(job);
}

template <>
void adapt_backward<kIsa>(const AdaptationJob& job) {
  adapt_group<Pass::backward>(job);
}

}  // namespace basilar
