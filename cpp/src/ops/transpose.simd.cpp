#include "ops/transpose_kernel.h"
#include "ops/transpose_tile.h"
#include "runtime/simd.h"

namespace basilar {
namespace {

// Moves kWidth rows of `columns` columns.
BASILAR_INLINE void move_tile(const Transposition& job, int row, int column, int columns) {
  const float* from = job.from + row * job.from_stride + column;
  float* to = job.to + column * job.to_stride + row;
  Vec tile[kWidth];
  load_transposed(from, job.from_stride, tile);
  unrolled<kWidth>([&](auto i) BASILAR_INLINE_LAMBDA {
    if (i < columns) tile[i].store_unaligned(to + i * job.to_stride);
  });
}

}  // namespace

template <>
void transpose<kIsa>(const Transposition& arguments) {
  const Transposition job = arguments;
  const int tiled = job.rows < kWidth ? 0
                    : job.padded      ? job.columns
                                      : job.columns / kWidth * kWidth;
  for (int column = 0; column < tiled; column += kWidth) {
    for (int row = 0; row < job.rows; row += kWidth) {
      const int start = row + kWidth <= job.rows ? row : job.rows - kWidth;  // the last may overlap
      move_tile(job, start, column, tiled - column);
    }
  }
  for (int column = tiled; column < job.columns; ++column) {
    for (int row = 0; row < job.rows; ++row) {
      job.to[column * job.to_stride + row] = job.from[row * job.from_stride + column];
    }
  }
}

}  // namespace basilar
