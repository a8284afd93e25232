// Sums of cross-correlations with the neurons, by overlap-save.
#pragma once

#include <span>
#include <vector>

#include "sparse/dictionary/tables.h"
#include "sparse/learning/kernels.h"

namespace basilar::sparse {

// Gathers sum[input][lag][lane] of x[frame][input] neurons[frame + lag][lane], for the lags from
// -reach to reach. The neurons must be readable that far beyond their `frames`.
class Correlation {
 public:
  enum class Of {
    samples,  // the inputs are the places within a stride
    spikes,   // the inputs are the channels
    // Both the spikes' sound with the neurons and the neurons' sound with the spikes. The inputs
    // are those of samples, so the cost does not grow as the square of the channels.
    sounds_of_spikes
  };

  Correlation(const Tables& tables, Of kind);

  Of kind() const { return kind_; }

  std::size_t size() const { return std::size_t{1} * spectra_.inputs * lags_ * atoms_.lanes; }

  // The spikes count as part of the neurons, times `own`.
  void add(std::span<const Spike> spikes, float own, const float* neurons, int frames);

  // The first sample belongs to frame `first_frame`.
  void add(std::span<const float> samples, int first_frame, const float* neurons);

  // Writes the sums and starts anew.
  void take(float* sums);

 private:
  float& x_at(int frame, unsigned input);
  void accumulate();
  void add_products(std::span<const int> active, const float* x, const float* y);

  const AtomsView& atoms_;
  const FastConvolution& fast_;
  const Kernels kernels_ = select_kernels();
  decltype(&correlate<Isa::sse2>) correlate_ = BASILAR_SELECT(correlate);
  const Of kind_;
  const int reach_, lags_, hop_;
  const std::size_t group_floats_;
  CrossSpectra spectra_;
  AlignedVector<float> sums_, x_, sound_;
  FastConvolution::Scratch y_;
  std::vector<char> used_;  // of the lanes of x
  std::vector<int> all_;    // 0, 1, ...
};

}  // namespace basilar::sparse
