// The Gram matrix is block Toeplitz, so its eigenvalues are the squared singular values of the
// atoms' polyphase matrix (channels by phases of the stride) over all frequencies of the frame
// rate.
#include "sparse/dictionary/eigenvalue.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "runtime/aligned.h"
#include "runtime/parallel.h"

namespace basilar::sparse {
namespace {

using Lanes = std::array<float, kLanes>;

struct alignas(kCacheLine) ComplexLanes {
  Lanes real = {}, imag = {};
};

float sum_of(Lanes lanes) {
  for (int lane = 0; lane < 4; ++lane)
    lanes[lane] = (lanes[lane] + lanes[lane + 4]) + (lanes[lane + 8] + lanes[lane + 12]);
  return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

double sum_of_squares(std::span<const ComplexLanes> values) {
  double sum = 0;
  for (const auto& [real, imag] : values) {
    Lanes squares;
    for (int lane = 0; lane < kLanes; ++lane)
      squares[lane] = real[lane] * real[lane] + imag[lane] * imag[lane];
    sum += sum_of(squares);
  }
  return sum;
}

// exp(i radians n) for n under `count`, by doubling.
std::vector<std::complex<float>> phasors(double radians, int count) {
  std::vector<std::complex<float>> values(count, 1);
  std::complex<double> turn = std::polar(1.0, radians);
  for (int done = 1; done < count; done *= 2, turn *= turn) {
    const auto cosine = static_cast<float>(turn.real()), sine = static_cast<float>(turn.imag());
    for (int n = 0; n < std::min(done, count - done); ++n) {
      const float real = values[n].real(), imag = values[n].imag();
      values[done + n] = {real * cosine - imag * sine, real * sine + imag * cosine};
    }
  }
  return values;
}

// Unlikely to be orthogonal to any eigenvector.
std::vector<ComplexLanes> chirp(int lanes) {
  std::vector<ComplexLanes> vector(lanes / kLanes);
  for (int lane = 0; lane < lanes; ++lane) {
    vector[lane / kLanes].real[lane % kLanes] = static_cast<float>(std::cos(1.0 * lane * lane));
    vector[lane / kLanes].imag[lane % kLanes] = static_cast<float>(std::sin(1.0 * lane * lane));
  }
  return vector;
}

class Polyphase {
 public:
  Polyphase(const AtomsView& atoms, std::span<const float> gains, double radians_a_frame)
      : groups_(atoms.lanes / kLanes), rows_(std::min(atoms.stride, atoms.length) * groups_) {
    const auto turns = phasors(radians_a_frame, (atoms.length - 1) / atoms.stride + 1);
    BASILAR_SELECT(polyphase)(atoms, reinterpret_cast<const float*>(turns.data()), gains.data(),
                              rows_[0].real.data());
  }

  // The sum of the eigenvalues, and so a bound on each.
  double trace() const { return sum_of_squares(rows_); }

  // By power iteration from `vector`.
  double largest_eigenvalue(std::vector<ComplexLanes> vector, double tolerance,
                            Worker& worker) const {
    std::vector<ComplexLanes> next(groups_);
    double value = 0;
    for (int iteration = 0; iteration < 300; ++iteration) {
      worker.checkpoint();
      std::ranges::fill(next, ComplexLanes{});
      for (std::size_t first = 0; first < rows_.size(); first += groups_)
        add_projection(&rows_[first], vector, next);
      const double before = std::exchange(value, std::sqrt(sum_of_squares(next)));
      if (std::abs(value - before) <= tolerance * value) break;
      const float shrink = static_cast<float>(1 / value);
      for (int group = 0; group < groups_; ++group) {
        for (int lane = 0; lane < kLanes; ++lane) {
          vector[group].real[lane] = shrink * next[group].real[lane];
          vector[group].imag[lane] = shrink * next[group].imag[lane];
        }
      }
    }
    return value;
  }

 private:
  // sum += conj(row) (row · vector)
  static void add_projection(const ComplexLanes* row, std::span<const ComplexLanes> vector,
                             std::span<ComplexLanes> sum) {
    ComplexLanes products;
    for (std::size_t group = 0; group < vector.size(); ++group) {
      const ComplexLanes &a = row[group], &b = vector[group];
      for (int lane = 0; lane < kLanes; ++lane) {
        products.real[lane] += a.real[lane] * b.real[lane] - a.imag[lane] * b.imag[lane];
        products.imag[lane] += a.real[lane] * b.imag[lane] + a.imag[lane] * b.real[lane];
      }
    }
    const float real = sum_of(products.real), imag = sum_of(products.imag);
    for (std::size_t group = 0; group < sum.size(); ++group) {
      const ComplexLanes a = row[group];
      for (int lane = 0; lane < kLanes; ++lane) {
        sum[group].real[lane] += a.real[lane] * real + a.imag[lane] * imag;
        sum[group].imag[lane] += a.real[lane] * imag - a.imag[lane] * real;
      }
    }
  }

  int groups_;
  std::vector<ComplexLanes> rows_;  // [phase][group]
};

}  // namespace

double largest_gram_eigenvalue(const AtomsView& atoms, std::span<const float> gains,
                               double tolerance, const Execution& execution) {
  // By Bernstein's inequality, a grid this fine comes within 8% of every peak.
  const int intervals = 4 * ((atoms.length - 1) / atoms.stride) + 1;
  constexpr double kGridLoss = 0.92;
  const double spacing = std::numbers::pi / intervals;
  const std::vector<ComplexLanes> start = chirp(atoms.lanes);

  // Which points are left at zero depends on the threads, but none of them could matter.
  std::vector<double> values(intervals + 1);
  std::atomic<double> large = 0;
  const int threads = useful_threads(execution, 4e-11 * intervals * atoms.lanes * atoms.length);
  parallel_for(values.size(), threads, execution, [&](std::size_t point, Worker& worker) {
    const Polyphase matrix(atoms, gains, spacing * static_cast<double>(point));
    if (matrix.trace() < kGridLoss * large) return;
    values[point] = matrix.largest_eigenvalue(start, tolerance, worker);
    if (values[point] > large) large = values[point];
  });

  Worker worker(0, &execution.poll, nullptr);
  const auto at = [&](double point) {
    return Polyphase(atoms, gains, spacing * point).largest_eigenvalue(start, tolerance, worker);
  };
  double largest = std::ranges::max(values);
  for (int point = 0; point <= intervals; ++point) {
    if (values[point] < std::max({kGridLoss * largest, values[std::max(point - 1, 0)],
                                  values[std::min(point + 1, intervals)]})) {
      continue;
    }
    double centre = point, peak = values[point];
    for (double distance = 0.5; distance > 0.02; distance /= 2) {
      for (double trial : {centre - distance, centre + distance}) {
        if (const double value = at(trial); value > peak) peak = value, centre = trial;
      }
    }
    largest = std::max(largest, peak);
  }
  return largest;
}

}  // namespace basilar::sparse
