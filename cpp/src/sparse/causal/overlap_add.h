// The sum of atoms that have begun and not yet ended.
#pragma once

#include <span>

#include "runtime/aligned.h"
#include "sparse/kernels.h"

namespace basilar::sparse {

class OverlapAdd {
 public:
  explicit OverlapAdd(const AtomsView& atoms);

  // Adds an atom that began `age` samples before the next one to be taken.
  void add(int channel, float amplitude, int age = 0);

  void take(std::span<float> sound);
  void reset();

 private:
  const AtomsView& atoms_;
  decltype(Kernels::synthesize) synthesize_;
  const int period_;  // the sum slides after this many samples
  AlignedVector<float> sum_;
  int next_ = 0;
};

}  // namespace basilar::sparse
