#include "sparse/dictionary/fast_convolution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "ops/fourier.h"

namespace basilar::sparse {
namespace {

constexpr double kMaxBytes = 256e6;

int groups_of(int lanes) { return padded(lanes) / kLanes; }

}  // namespace

std::span<const Spike> spikes_between(std::span<const Spike> spikes, int begin, int end) {
  return {std::ranges::lower_bound(spikes, begin, {}, &Spike::frame),
          std::ranges::lower_bound(spikes, end, {}, &Spike::frame)};
}

FastConvolution::FastConvolution(const AtomsView& atoms)
    : atoms_(atoms),
      reach_((atoms.length - 1) / atoms.stride),
      size_(static_cast<int>(std::bit_ceil(std::max(64u, 4u * reach_)))),
      hop_(size_ - 2 * reach_),
      phases_(std::min(atoms.stride, atoms.length)),
      twiddles_(make_twiddles(size_)) {
  std::iota(phases_.begin(), phases_.end(), 0);
  const int channels = atoms.channels, groups = groups_of(channels);
  const int phases = static_cast<int>(phases_.size());
  const double filters = phases * groups + channels * std::min(groups, groups_of(phases));
  if (filters * group_floats() / 2 * sizeof(float) > kMaxBytes) return;
  // The gain is for the inverse transform.
  analysis_ = make_bank(phases, channels, 1.f / static_cast<float>(size_),
                        [&](int phase, int lag, int channel) { return tap(channel, -lag, phase); });
}

FastConvolution::FastConvolution(const AtomsView& atoms, const InhibitionView& table)
    : FastConvolution(atoms) {
  const int channels = atoms.channels, groups = groups_of(channels), phases = analysis_.inputs;
  for (int awake = 1; awake <= groups; ++awake) {
    const int sources = std::min(channels, awake * kLanes);
    double sum = 0;
    for (int group = 0; group < awake; ++group) {
      for (const Range& lags : std::span(table.lags + group * channels, sources)) {
        if (lags.begin < lags.end) sum += lags.end - lags.begin + kTileFrames;
      }
    }
    table_costs_.push_back(sum / sources);
  }

  if (!fits_in_memory()) return;

  if (channels * groups_of(phases) + phases * groups < channels * groups) {
    synthesis_ = make_bank(channels, phases, 1, [&](auto... place) { return tap(place...); });
  }
  const float unscale = 1.f / static_cast<float>(size_);
  const int direct_channels = synthesizes() ? kLanes : channels;
  gram_ =
      make_bank(direct_channels, direct_channels, unscale, [&](int source, int lag, int target) {
        return table.weights[(target / kLanes * channels + source) * table.pitch + lag * kLanes +
                             target % kLanes];
      });
}

float FastConvolution::tap(int channel, int frame, int phase) const {
  const std::int64_t n = std::int64_t{frame} * atoms_.stride + phase;
  return n >= 0 && n < atoms_.length ? atoms_.rows[channel * atoms_.pitch + n] : 0;
}

// weight(input, lag, output) is the impulse response.
template <class Weight>
FastConvolution::FilterBank FastConvolution::make_bank(int inputs, int outputs, float gain,
                                                       Weight weight) const {
  FilterBank bank = {inputs, groups_of(outputs), {}};
  bank.spectra.reserve(std::size_t{1} * inputs * bank.groups * (size_ / 2 + 1) * kPointFloats);
  const auto transform = select_kernels().transform;
  AlignedVector<float> points;
  for (int first = 0; first < outputs; first += kLanes) {
    for (int input = 0; input < inputs; ++input) {
      points.assign(group_floats(), 0);
      for (int lag = -reach_; lag <= reach_; ++lag) {
        float* point = &points[(lag & (size_ - 1)) * kPointFloats];
        for (int output = first; output < std::min(outputs, first + kLanes); ++output) {
          point[output - first] = gain * weight(input, lag, output);
        }
      }
      transform({size_, twiddles_.data()}, points.data());
      for (int pair = 0; pair <= size_ / 2; ++pair) {
        const float* point = &points[mirrored_pair(pair).near * kPointFloats];
        bank.spectra.insert(bank.spectra.end(), point, point + kPointFloats);
      }
    }
  }
  return bank;
}

// In multiply-adds of kLanes table weights, as timed on AVX-512.
double FastConvolution::cost(int frames, int transforms, int filters) const {
  const int rounds = (frames + 2 * hop_ - 1) / (2 * hop_);
  return 1.0 * rounds * size_ * (1.6 * std::countr_zero(1u * size_) * transforms + 1.6 * filters);
}

bool FastConvolution::projects_faster(int frames) const {
  const int groups = analysis_.groups, phases = analysis_.inputs;
  return groups > 0 && cost(frames, groups + groups_of(phases), groups * phases) <
                           0.5 * frames * groups * atoms_.length;
}

bool FastConvolution::inhibits_faster(std::size_t spikes, int frames, int groups) const {
  const int sources = std::min(atoms_.channels, groups * kLanes);
  const int filters = groups <= gram_.groups
                          ? sources * groups
                          : sources * synthesis_.groups + analysis_.inputs * groups;
  return fits_in_memory() && cost(frames, 2 * groups, filters) < table_costs_[groups - 1] * spikes;
}

void FastConvolution::clear_input(int lanes, Scratch& scratch) const {
  const std::size_t most = groups_of(std::max(atoms_.channels, analysis_.inputs)) * group_floats();
  scratch.input.resize(most);
  scratch.output.resize(most);
  std::fill_n(scratch.input.data(), groups_of(lanes) * group_floats(), 0.f);
}

void FastConvolution::transform_input(const Kernels& kernels, int lanes, Scratch& scratch) const {
  for (int group = 0; group < groups_of(lanes); ++group) {
    kernels.transform({size_, twiddles_.data()}, &scratch.input[group * group_floats()]);
  }
}

// The result becomes the input.
void FastConvolution::apply(const Kernels& kernels, const FilterBank& bank, int groups,
                            std::span<const int> active, Scratch& scratch) const {
  kernels.filter(size_, {bank.inputs, groups, bank.spectra.data()}, active.data(),
                 static_cast<int>(active.size()), scratch.input.data(), scratch.output.data());
  scratch.input.swap(scratch.output);
}

void FastConvolution::synthesize(const Kernels& kernels, std::span<const int> active,
                                 const float* neurons, float* sound) const {
  kernels.filter(size_, {synthesis_.inputs, synthesis_.groups, synthesis_.spectra.data()},
                 active.data(), static_cast<int>(active.size()), neurons, sound);
}

void FastConvolution::apply_gram(const Kernels& kernels, bool direct, int groups,
                                 Scratch& scratch) const {
  if (direct) return apply(kernels, gram_, groups, scratch.active, scratch);
  apply(kernels, synthesis_, synthesis_.groups, scratch.active, scratch);
  apply(kernels, analysis_, groups, phases_, scratch);
}

void FastConvolution::unpack(const Kernels& kernels, int groups, int first, int frames,
                             float* neurons, Scratch& scratch) const {
  const int second = std::min(first + hop_, frames), end = std::min(second + hop_, frames);
  for (int group = 0; group < groups; ++group) {
    const auto at = [&](std::int64_t frame) {
      return neurons + frame * atoms_.lanes + group * kLanes;
    };
    kernels.invert({size_, twiddles_.data()}, &scratch.input[group * group_floats()],
                   {reach_, {second - first, end - second}, {at(first), at(second)}, atoms_.lanes});
  }
}

void FastConvolution::project(const Kernels& kernels, std::span<const float> samples, int frames,
                              float* drive, Scratch& scratch) const {
  if (!projects_faster(frames)) {
    scratch.input.resize(std::max(scratch.input.size(), samples.size()));
    return kernels.project(atoms_, samples.data(), frames, scratch.input.data(), drive);
  }
  const int phases = analysis_.inputs;
  for (int first = 0; first < frames; first += 2 * hop_) {
    clear_input(phases, scratch);
    for (int part = 0; part < 2; ++part) {
      const int start = first + part * hop_, end = std::min(start + hop_, frames) + reach_;
      for (int frame = start; frame < end; ++frame) {
        const float* from = &samples[std::size_t{1} * frame * atoms_.stride];
        float* to = &scratch.input[(frame - start + reach_) * kPointFloats + part * kLanes];
        for (int phase = 0; phase < phases; phase += kLanes, to += group_floats()) {
          std::copy_n(from + phase, std::min(kLanes, phases - phase), to);
        }
      }
    }
    transform_input(kernels, phases, scratch);
    apply(kernels, analysis_, analysis_.groups, phases_, scratch);
    unpack(kernels, analysis_.groups, first, frames, drive, scratch);
  }
}

void FastConvolution::inhibit(const Kernels& kernels, std::span<const Spike> spikes, int frames,
                              int groups, float* inhibition, Scratch& scratch) const {
  int sources = 1;
  for (const Spike& spike : spikes) sources = std::max(sources, spike.channel + 1);
  const bool direct = groups <= gram_.groups && sources <= gram_.inputs;
  for (int first = 0; first < frames; first += 2 * hop_) {
    clear_input(sources, scratch);
    scratch.used.assign(atoms_.channels, false);
    scratch.used[0] = true;  // so that the filter writes its output even without a spike
    char* used = scratch.used.data();
    const std::size_t group_size = group_floats();
    for (int part = 0; part < 2; ++part) {
      const int start = first + part * hop_ - reach_;
      float* input = scratch.input.data() + part * kLanes;
      for (const Spike spike : spikes_between(spikes, start, start + size_)) {
        const unsigned channel = spike.channel;
        input[channel / kLanes * group_size + (spike.frame - start) * kPointFloats +
              channel % kLanes] = spike.amplitude;
        used[channel] = true;
      }
    }
    scratch.active.clear();
    for (int channel = 0; channel < atoms_.channels; ++channel) {
      if (used[channel]) scratch.active.push_back(channel);
    }
    transform_input(kernels, sources, scratch);
    apply_gram(kernels, direct, groups, scratch);
    unpack(kernels, groups, first, frames, inhibition, scratch);
  }
  if (direct) return;
  for (const Spike& spike : spikes_between(spikes, 0, frames)) {
    inhibition[std::size_t{1} * spike.frame * atoms_.lanes + spike.channel] -= spike.amplitude;
  }
}

void FastConvolution::load(const float* neurons, int frames, Scratch& scratch) const {
  clear_input(frames < 2 * hop_ ? atoms_.lanes : 0, scratch);
  for (int part = 0; part * hop_ < frames; ++part) {
    const int count = std::min(size_, frames - part * hop_ + 2 * reach_);
    for (int group = 0; group < analysis_.groups; ++group) {
      const float* from = neurons + (part * hop_ - reach_) * atoms_.lanes + group * kLanes;
      float* to = &scratch.input[group * group_floats() + part * kLanes];
      for (int left = count; left > 0; --left, from += atoms_.lanes, to += kPointFloats) {
        std::memcpy(to, from, kLanes * sizeof(float));
      }
    }
  }
}

void FastConvolution::inhibit(const Kernels& kernels, const float* neurons, int frames,
                              float* inhibition, Scratch& scratch) const {
  load(neurons, frames, scratch);
  scratch.active.resize(atoms_.channels);
  std::iota(scratch.active.begin(), scratch.active.end(), 0);
  transform_input(kernels, atoms_.channels, scratch);
  apply_gram(kernels, !synthesizes(), analysis_.groups, scratch);
  unpack(kernels, analysis_.groups, 0, frames, inhibition, scratch);
  if (!synthesizes()) return;
  for (int neuron = 0; neuron < frames * atoms_.lanes; ++neuron)
    inhibition[neuron] -= neurons[neuron];
}

}  // namespace basilar::sparse
