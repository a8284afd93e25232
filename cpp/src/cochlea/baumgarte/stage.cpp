// Lays the circuit out for the vectors of the instruction set in use.
#include "cochlea/baumgarte/stage.h"

#include <algorithm>

#include "runtime/aligned.h"

namespace basilar::baumgarte {
namespace {

class LadderStage final : public Stage {
 public:
  explicit LadderStage(const Circuit& circuit)
      : width_(BASILAR_SELECT(vector_width)()),
        rows_(count_rows(static_cast<int>(circuit.sections.size()), width_)),
        table_(rows_ * kColumns * width_),
        amplified_((rows_ + 2 * kReach) * width_) {
    for (int i = 0; i < std::ssize(circuit.sections); ++i) {
      for (int column = 0; column < std::ssize(circuit.sections[i]); ++column) {
        at(i / rows_, i % rows_, column) = static_cast<float>(circuit.sections[i][column]);
      }
    }
    down_matrix_ = plan_wave(kLeak, kDownToEnd, true);
    up_matrix_ = plan_wave(kGamma, kUpToEnd, false);
    ladder_ = {circuit.globals,  rows_, table_.data(), amplified_.data(), down_matrix_.data(),
               up_matrix_.data()};
  }

  int process(const Block& sound, int samples, const StageOutputs& outputs) override {
    run_(ladder_, sound.data, samples, outputs.signals[kBmPort], outputs.signals[kIhcPort]);
    return samples;
  }

 private:
  static int count_rows(int sections, int width) {
    const int step = std::max(width, kReach);
    return (sections + width * step - 1) / (width * step) * step;
  }

  float& at(int lane, int row, int column) {
    return table_[(row * kColumns + column) * width_ + lane];
  }

  // For a wave of which each section takes the share `taken`: fills the column `to_end`, and
  // returns the matrix.
  AlignedVector<float> plan_wave(Column taken, Column to_end, bool downward) {
    const auto from_end = [&](int i, int count) { return downward ? i : count - 1 - i; };
    std::vector<double> through(width_, 1.0);
    for (int lane = 0; lane < width_; ++lane) {
      for (int i = 0; i < rows_; ++i) {
        at(lane, from_end(i, rows_), to_end) = static_cast<float>(through[lane]);
        through[lane] *= 1.0 - at(lane, from_end(i, rows_), taken);
      }
    }
    AlignedVector<float> matrix(width_ * width_);
    for (int source = 1; source <= width_; ++source) {  // the last is the outside
      double share = 1;
      for (int target = source - 1; target >= 0; --target) {
        const int lane = from_end(target, width_);
        matrix[from_end(source % width_, width_) * width_ + lane] = static_cast<float>(share);
        share *= through[lane];
      }
    }
    return matrix;
  }

  const int width_, rows_;
  AlignedVector<float> table_, amplified_, down_matrix_, up_matrix_;
  Ladder ladder_ = {};
  const decltype(&run<Isa::sse2>) run_ = BASILAR_SELECT(run);
};

}  // namespace

std::unique_ptr<Stage> open_stage(const Circuit& circuit) {
  return std::make_unique<LadderStage>(circuit);
}

}  // namespace basilar::baumgarte
