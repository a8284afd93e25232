#include "sparse/causal/kernels.h"

#include "runtime/simd.h"

namespace basilar::sparse {
namespace {

constexpr int kGroupVectors = kLanes / kWidth;

// A frame is a constant number of vectors in the common case of one group.
template <bool OneGroup>
int compete_in(const Competition& neurons, Spike* spikes) {
  constexpr int kRun = 4;  // groups to a word of flags
  const float *drive = neurons.drive, *inhibition = neurons.inhibition;
  const float *steps = neurons.steps, *profile = neurons.profile;
  float *potential = neurons.potential, *velocity = neurons.velocity;
  const unsigned groups = OneGroup ? 1 : neurons.lanes / kLanes;
  const Vec momentum(neurons.momentum), threshold(neurons.threshold);

  const auto update = [&](unsigned group) BASILAR_INLINE_LAMBDA {
    const Vec limit = threshold * Vec(profile[group / groups]);
    std::uint64_t active = 0;
    unrolled<kGroupVectors>([&](auto v) BASILAR_INLINE_LAMBDA {
      const std::size_t i = std::size_t{group} * kLanes + v * kWidth;
      const Vec before = load(potential + i);
      const Vec force = load(drive + i) - before - load(inhibition + i);
      const Vec change = xsimd::fma(load(steps + group % groups * kLanes + v * kWidth), force,
                                    momentum * load(velocity + i));
      const Vec after = before + change;
      store(velocity + i, change);
      store(potential + i, after);
      active |= (xsimd::abs(after) > limit).mask() << v * kWidth;
    });
    return active;
  };

  Spike* next = spikes;
  const unsigned end = neurons.frames.end * groups;
  for (unsigned first = neurons.frames.begin * groups; first < end; first += kRun) {
    std::uint64_t active = 0;
    if (first + kRun <= end) {
      unrolled<kRun>([&](auto i)
                         BASILAR_INLINE_LAMBDA { active |= update(first + i) << i * kLanes; });
    } else {
      for (unsigned i = 0; first + i < end; ++i) active |= update(first + i) << i * kLanes;
    }
    for (; active; active &= active - 1) {
      const unsigned neuron = first * kLanes + __builtin_ctzll(active), lanes = groups * kLanes;
      *next++ = {static_cast<int>(neuron / lanes), static_cast<int>(neuron % lanes),
                 potential[neuron]};
    }
  }
  return static_cast<int>(next - spikes);
}

}  // namespace

template <>
void add_drive<kIsa>(const AtomsView& atoms, const float* samples, int count, int lead,
                     Range frames, float* drive) {
  constexpr int kSums = kDriveMargin, kFrames = kSums / kGroupVectors;
  const std::int64_t stride = atoms.stride, lanes = atoms.lanes;
  for (int group = 0; group * kLanes < lanes; ++group) {
    const float* columns = atoms.columns + std::int64_t{group} * atoms.length * kLanes;
    const int length = atoms.group_lengths[group];
    for (int first = frames.begin; first < frames.end; first += kFrames) {
      // The taps at which any of these frames meets a new sample.
      const std::int64_t start = first * stride - lead, last_start = start + (kFrames - 1) * stride;
      const std::int64_t begin = last_start < 0 ? -last_start : 0;
      const std::int64_t end = count - start < length ? count - start : length;
      Vec sums[kSums];
      unrolled<kSums>([&](auto i) BASILAR_INLINE_LAMBDA { sums[i] = Vec(0.f); });
      for (std::int64_t n = begin; n < end; ++n) {
        const float *taps = columns + n * kLanes, *x = samples + (start + n);
        unrolled<kSums>([&](auto i) BASILAR_INLINE_LAMBDA {
          sums[i] = xsimd::fma(load(taps + i % kGroupVectors * kWidth),
                               Vec(x[i / kGroupVectors * stride]), sums[i]);
        });
      }
      unrolled<kSums>([&](auto i) BASILAR_INLINE_LAMBDA {
        float* target = drive + (first + i / kGroupVectors) * lanes + group * kLanes +
                        i % kGroupVectors * kWidth;
        store(target, load(target) + sums[i]);
      });
    }
  }
}

template <>
int compete<kIsa>(const Competition& neurons, Spike* spikes) {
  return neurons.lanes == kLanes ? compete_in<true>(neurons, spikes)
                                 : compete_in<false>(neurons, spikes);
}

}  // namespace basilar::sparse
