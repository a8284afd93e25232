// Runs passes over a row of blocks, where each pass reads what the one before left nearby.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "runtime/parallel.h"

namespace basilar::sparse {

// The blocks that one pass is to cover. Those before `begin` are done already.
struct Stretch {
  std::int64_t begin;
  std::int64_t end;
  int reach;  // a block needs the pass before finished on this many blocks to each side
};

// Calls body(pass, block, worker) once for each, in an order that suits the caches. A stretch lies
// at least its reach behind the one before, except at the ends of the row.
void run_tiled(std::span<const Stretch> passes, int threads, const Execution& execution,
               const std::function<void(int, std::int64_t, Worker&)>& body);

}  // namespace basilar::sparse
