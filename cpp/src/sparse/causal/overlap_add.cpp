#include "sparse/causal/overlap_add.h"

#include <algorithm>

#include "sparse/causal/slide.h"

namespace basilar::sparse {

OverlapAdd::OverlapAdd(const AtomsView& atoms)
    : atoms_(atoms),
      synthesize_(select_kernels().synthesize),
      period_(padded(atoms.length)),
      sum_(2 * period_) {}

void OverlapAdd::add(int channel, float amplitude, int age) {
  const Spike spike = {next_ - age, channel, amplitude};
  synthesize_(atoms_, &spike, 1, 1, 0, sum_.data(), 2 * period_);
}

void OverlapAdd::take(std::span<float> sound) {
  while (!sound.empty()) {
    const int count = static_cast<int>(std::min<std::size_t>(sound.size(), period_ - next_));
    std::copy_n(&sum_[next_], count, sound.begin());
    sound = sound.subspan(count);
    next_ = (next_ + count) % period_;
    if (next_ == 0) slide(sum_, period_);
  }
}

void OverlapAdd::reset() {
  std::ranges::fill(sum_, 0.f);
  next_ = 0;
}

}  // namespace basilar::sparse
