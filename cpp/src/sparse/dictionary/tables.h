// A dictionary in the layouts that the kernels read.
#pragma once

#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "sparse/pursuit/overlaps.h"

namespace basilar::sparse {

// Refuses sizes whose tables would take too much memory or time.
void check_dictionary_size(std::int64_t channels, int length, int stride);

// Safe to share between threads. Decoding needs only the atoms, so the rest is made on first use.
class Tables {
 public:
  Tables(std::span<const float> atoms, int length, int stride);
  ~Tables();
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  const AtomsView& atoms() const { return atoms_; }
  int reach() const { return (atoms_.length - 1) / atoms_.stride; }

  // As the instruction set in use rounds it. The view lives as long as the tables.
  const InhibitionView& inhibition(const Execution& execution = {}) const;

  const FastConvolution& fast_convolution(const Execution& execution = {}) const;

  // What pursuit needs in place of those two.
  const Overlaps& overlaps(const Execution& execution = {}) const;

  // A step for each lane, in inverse proportion to how much its atom overlaps all others, and
  // together at the edge of stability. Short atoms then settle many times faster than long ones.
  std::vector<float> balanced_steps(const Execution& execution = {}) const;

  double largest_eigenvalue(const Execution& execution = {}) const;
  // No smaller than that, and far cheaper once the inhibition is made.
  double eigenvalue_bound(const Execution& execution = {}) const;

 private:
  struct Inhibition;

  template <class Table>
  using ForEachIsa = std::array<std::atomic<const Table*>, 4>;

  template <class Table>
  const Table& made(ForEachIsa<Table>& tables, const Execution& execution) const;

  AlignedVector<float> rows_, columns_;
  std::vector<int> row_lengths_, group_lengths_;
  AtomsView atoms_;
  // No lock guards these, so a fork or an interrupt cannot leave one held: racing threads each
  // compute the same value.
  mutable ForEachIsa<Inhibition> inhibition_ = {};
  mutable ForEachIsa<Overlaps> overlaps_ = {};
  mutable std::atomic<double> largest_eigenvalue_ = 0;
};

}  // namespace basilar::sparse
