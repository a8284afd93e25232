#include "sparse/cuda/learning/fast_inhibition.h"

#include <complex>
#include <numbers>

#include "sparse/learning/network.h"

namespace basilar::cuda {
namespace {

constexpr int kMaxChannels = 128;  // their filters' spectra take 128 MB
// Of one channel's transform and its inverse, with their traffic to memory, in multiply-adds.
// It is a count of instructions and bytes, not a timing.
constexpr double kTransformsCost = 4e5;

Segments segments_of(const Solver& solver, std::int64_t samples) {
  const sparse::Range firing = sparse::firing_frames(solver.schedule.grid, samples);
  const int first = firing.begin / kQuadFrames;
  return {first, firing.begin < firing.end ? divide_up(firing.end, kQuadFrames) - first : 0,
          divide_up(solver.geometry.reach, kQuadFrames)};
}

std::vector<Complex> make_twiddles() {
  std::vector<Complex> twiddles = {{1, 0}};
  for (int span = 1; span < kPoints; span *= 2) {
    for (int n = 0; n < span; ++n) {
      const std::complex<float> twiddle(std::polar(1.0, -std::numbers::pi * n / span));
      twiddles.push_back({twiddle.real(), twiddle.imag()});
    }
  }
  return twiddles;
}

}  // namespace

bool FastInhibition::is_faster(const Solver& solver, std::int64_t samples) {
  const Segments segments = segments_of(solver, samples);
  const double channels = solver.tables.dictionary.channels();
  if (segments.hop() <= 0 || channels > kMaxChannels) return false;
  const double weights = 1.0 * kQuadFrames * solver.tables.inhibition.weights.size;
  return segments.pairs() * channels * (kTransformsCost + 4 * kPoints * channels) <
         weights * segments.quads * kQuadFrames;
}

FastInhibition::FastInhibition(const Solver& solver, const Stream& stream, std::int64_t samples)
    : stream_(stream),
      channels_(solver.tables.dictionary.channels()),
      segments_(segments_of(solver, samples)),
      twiddles_(stream.uploaded(make_twiddles())),
      filters_(stream.allocate<Quad>(channels_ * channels_ * kSpectrumQuads)) {
  launch(stream, channels_ * channels_,
         TransformFilters{twiddles_, solver.tables.inhibition.view(), filters_});
}

std::int64_t FastInhibition::scratch_quads() const {
  return std::int64_t{2} * segments_.pairs() * channels_ * kSpectrumQuads;
}

void FastInhibition::apply(const Clips& clips, Span<Quad> neurons, Span<Quad> inhibition,
                           Span<Quad> scratch) const {
  const std::int64_t half = scratch.size / 2, spectra = half / kSpectrumQuads;
  const Span<Quad> inputs = scratch.part(0, half), outputs = scratch.part(half, half);
  const MixSpectra mix = {channels_, static_cast<int>(spectra / channels_), filters_, inputs,
                          outputs};
  launch(stream_, spectra, TransformNeurons<false>{twiddles_, clips, segments_, neurons, inputs});
  launch(stream_, mix.tasks(), mix);
  launch(stream_, spectra,
         TransformNeurons<true>{twiddles_, clips, segments_, inhibition, outputs});
}

}  // namespace basilar::cuda
