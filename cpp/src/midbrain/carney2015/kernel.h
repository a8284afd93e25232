// Three cells in a row, each of which takes delayed inhibition away from excitation:
//
//   out = max(0, gain_e alpha_e(e) - gain_i delayed(alpha_i(i)))
//
// An alpha filter is two one-pole sections. The first cell takes the nerve as e and i. The others
// are excited by the first, and inhibited by the cell before them.
// Equations and symbols: docs/equations/carney2015.md.
#pragma once

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar::carney {

enum Cell { kNucleus, kEnhanced, kSuppressed, kCells };

struct Coefficients {
  float step_e, step_i;  // 1 - a
  float gain_e, gain_i;
  int slots;  // of the delay line: the delay in samples, and one
};

// A cell's state, in rows of kLanes: the sections of both filters, and then its delay line.
inline constexpr int kFilterRows = 4;

struct Job {
  Coefficients coefficients[kCells];
  int cells;  // that are needed, from the first on
  int lanes;
  float* state;  // for each kLanes lanes, cell after cell
  int rows;      // of that
  int slot[kCells];
  int samples = 0;
  Block input = {};
  Block outputs[kCells] = {};  // null if not wanted
};

template <Isa>
void run_cells(const Job& job);

// The same filters, run backward in time. `forward` has the gradient with respect to the state, and
// the outputs of all its cells. A cell adds to the gradients of the cells that feed it.
struct BackwardJob {
  Job forward;
  Block grad_outputs[kCells], grad_input;
  bool is_start;  // of the stream, whose first sample has also set the state
};

template <Isa>
void run_cells_backward(const BackwardJob& job);

}  // namespace basilar::carney
