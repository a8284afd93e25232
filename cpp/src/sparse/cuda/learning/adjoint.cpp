#include "sparse/cuda/learning/adjoint.h"

#include <algorithm>

namespace basilar::cuda {
namespace {

// Short parts let a few clips fill the GPU, but a part's sums should not outweigh its neurons.
int quads_of_a_part(const Lags& lags) {
  constexpr std::int64_t kFewest = 256;
  return static_cast<int>(std::max(kFewest, lags.size() / lags.lanes / kQuadFrames / 2));
}

}  // namespace

// The arrays of one slice. The tape has one for each iteration of a stretch, and one before them.
struct BackwardPass::Work {
  Work(const BackwardPass& pass, Slice slice)
      : solver(pass.solver_),
        stream(pass.stream_),
        fast(pass.fast_),
        network(solver, stream, pass.batch_, slice, pass.stretch_ + 2),
        quads(network.sounds().drive.size),
        tiles(network.sounds().tiles.size),
        grad_losses(slice.of(pass.gradients_.grad_losses, 1)),
        grad_coefficients(network.dense(pass.gradients_.grad_coefficients, false)),
        tape(stream.zeros<Quad>((pass.stretch_ + 1) * quads)),
        adjoints(stream.zeros<Quad>(2 * quads)),
        grad_drive(stream.zeros<Quad>(quads)),
        spectra(stream.allocate<Quad>(slice.count * pass.spectrum_quads())),
        live(stream.zeros<int>(2 * tiles)),
        spike_sums(stream.zeros<float>(slice.count * pass.parts_each_ *
                                       pass.spike_correlation_.sums.size)),
        spike_correlation{pass.spike_correlation_.lags, pass.parts_each_, pass.part_quads_,
                          spike_sums} {}

  Span<Quad> taped(int moment) const { return tape.part(moment * quads, quads); }
  Adjoint adjoint(int moment) const {
    return {adjoints.part(moment % 2 * quads, quads), live.part(moment % 2 * tiles, tiles)};
  }

  void step_back(int iteration, int moment, float step, const Dense<const float>& above,
                 const Adjoint& later, const Adjoint& earlier) {
    const bool convolved = fast && later.quads.size > 0;
    if (convolved) fast->apply(network.clips(), later.quads, earlier.quads, spectra);
    launch(stream, tiles,
           StepBack{network.clips(), solver.tables.inhibition.view(), step, grad_losses, above,
                    network.history().at(iteration), later, earlier, taped(moment), grad_drive,
                    convolved});
    network.checkpoint();
  }

  void correlate_spikes(int first, int count) const {
    launch(
        stream, spike_correlation.tasks(),
        CorrelateSpikes{network.clips(), spike_correlation, network.history(), first, count, tape});
  }

  const Solver& solver;
  const Stream& stream;
  const std::optional<FastInhibition>& fast;
  Network network;
  const std::int64_t quads, tiles;
  const Span<const float> grad_losses;
  const Dense<const float> grad_coefficients;
  const Buffer<Quad> tape, adjoints, grad_drive, spectra;
  const Buffer<int> live;
  const Buffer<float> spike_sums;
  const Correlation spike_correlation;
};

BackwardPass::BackwardPass(const Solver& solver, const Stream& stream, const sparse::Batch& batch,
                           int iterations, int truncate, const sparse::Gradients& gradients)
    : solver_(solver),
      stream_(stream),
      batch_(batch),
      gradients_(gradients),
      iterations_(iterations),
      stretch_(std::min(iterations, truncate)),
      spike_correlation_(totals(solver.tables.dictionary.channels(), solver.geometry.reach)),
      sample_correlation_(totals(solver.tables.projection.sources, 0)),
      part_quads_(std::max(quads_of_a_part(spike_correlation_.lags),
                           quads_of_a_part(sample_correlation_.lags))),
      parts_each_(static_cast<int>(
          divide_up(solver.schedule.grid.segments(batch.samples) * solver.geometry.segment_quads(),
                    part_quads_))) {
  if (stretch_ > 1 && FastInhibition::is_faster(solver, batch.samples))
    fast_.emplace(solver, stream, batch.samples);
}

BackwardPass::Totals BackwardPass::totals(int inputs, int largest_lag) const {
  const int before = divide_up(solver_.geometry.reach, kQuadFrames);
  const Lags lags = {inputs, before, divide_up(before * kQuadFrames + largest_lag + 1, kTileFrames),
                     solver_.geometry.groups * kGroupChannels};
  return {lags, stream_.zeros<double>(lags.size())};
}

std::int64_t BackwardPass::other_bytes() const {
  return parts_each_ * (spike_correlation_.sums.size + sample_correlation_.sums.size) *
             std::int64_t{sizeof(float)} +
         spectrum_quads() * std::int64_t{sizeof(Quad)};
}

// The network runs one iteration ahead, since a loss shows in the next change of the potentials.
void BackwardPass::through_iterations(Work& work, const float* start) const {
  const bool from_losses = std::ranges::any_of(stream_.downloaded(work.grad_losses),
                                               [](float weight) { return weight != 0; });
  work.network.start_from(start);
  work.network.iterate({}, {});
  for (int first = 0; first < iterations_; first += stretch_) {
    const int count = std::min(stretch_, iterations_ - first);
    const bool last = first + count == iterations_;
    for (int moment = 1; moment <= count; ++moment) work.network.iterate({}, work.taped(moment));
    if (!from_losses && !last) continue;
    Adjoint later = {};
    for (int moment = count; moment > 0; --moment) {
      Adjoint earlier = work.adjoint(moment);
      if (moment == 1)
        earlier.quads = work.taped(0);  // the spikes before the cut have no loss here
      const auto above = last && moment == count ? work.grad_coefficients : Dense<const float>{};
      work.step_back(first + moment, moment, solver_.schedule.steps[0], above, later, earlier);
      later = earlier;
    }
    work.correlate_spikes(first, count + 1);
  }
}

// The coefficients count as a + Dᵀ(s - Da), so their gradient is the adjoint. A step of zero adds
// the loss to it, and with no tile marked as live, nothing is convolved.
void BackwardPass::through_code(Work& work, const float* coefficients) const {
  work.network.take_code(gradients_.grad_coefficients, work.adjoint(1).quads);
  work.network.take_code(coefficients, work.adjoint(0).quads);
  work.step_back(0, 0, 0, {}, work.adjoint(1), work.adjoint(0));
  work.correlate_spikes(0, 1);
}

void BackwardPass::add(Slice slice, const float* start) const {
  Work work(*this, slice);
  if (iterations_ > 0) {
    through_iterations(work, start);
  } else {
    through_code(work, start);
  }

  const Clips& clips = work.network.clips();
  const auto sample_sums =
      stream_.zeros<float>(slice.count * parts_each_ * sample_correlation_.sums.size);
  const Correlation sample_correlation = {sample_correlation_.lags, parts_each_, part_quads_,
                                          sample_sums};
  launch(stream_, sample_correlation.tasks(),
         CorrelateSamples{clips, sample_correlation, work.grad_drive});
  launch(stream_, divide_up(sample_correlation_.sums.size, kWarp),
         SumParts{sample_sums, sample_correlation_.sums});
  launch(stream_, divide_up(spike_correlation_.sums.size, kWarp),
         SumParts{work.spike_sums, spike_correlation_.sums});
  if (!gradients_.grad_sounds) return;
  launch(stream_, slice.count * divide_up(batch_.samples, kRunSamples),
         ToSounds{clips, solver_.tables.atoms.view(), std::max(1, iterations_), work.grad_losses,
                  work.grad_drive, slice.of(gradients_.grad_sounds, batch_.samples)});
}

void BackwardPass::finish() const {
  const Atoms atoms = solver_.tables.atoms.view();
  launch(stream_, atoms.lengths.size * divide_up(atoms.length, kRunSamples),
         ToAtoms{solver_.geometry,
                 atoms,
                 spike_correlation_.lags,
                 spike_correlation_.sums,
                 sample_correlation_.lags,
                 sample_correlation_.sums,
                 {gradients_.grad_atoms, atoms.rows.size}});
}

}  // namespace basilar::cuda
