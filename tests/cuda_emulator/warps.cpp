// Runs a grid one warp at a time, with each lane a coroutine.
#undef _FORTIFY_SOURCE  // its longjmp refuses to change stacks

#include <setjmp.h>
#include <ucontext.h>

#include <cstdlib>
#include <cstring>
#include <exception>

#include "cuda_runtime.h"
#include "runtime/denormals.h"
#include "runtime/error.h"

dim3 threadIdx, blockIdx;
float4 basilar_shared_memory[48 * 1024 / sizeof(float4)];

namespace emulator {
namespace {

constexpr unsigned kLanes = 32;

// Lanes start as contexts, but then take turns by longjmp, which makes no system call.
struct Lane {
  ucontext_t start;
  jmp_buf resume;
  bool started;
  alignas(64) char stack[128 * 1024];
};

Lane lanes[kLanes];
jmp_buf grid_resume;
const std::function<void()>* kernel;
std::exception_ptr failure;

bool backwards;
unsigned first_thread;  // of the running warp
unsigned turn;          // of the running lane, from 0
// Lanes still read one meeting while those ahead of them write the next.
Meeting meetings[2];
unsigned meetings_held;
Site meeting_site;

[[noreturn]] void enter(unsigned next) {
  turn = next;
  threadIdx.x = first_thread + (backwards ? kLanes - 1 - turn : turn);
  Lane& lane = lanes[turn];
  if (lane.started) _longjmp(lane.resume, 1);
  lane.started = true;
  setcontext(&lane.start);
  std::abort();
}

[[noreturn]] void pass_turn(bool leaving) {
  if (turn + 1 < kLanes) enter(turn + 1);
  if (leaving) _longjmp(grid_resume, 1);
  ++meetings_held;
  enter(0);
}

void pause_at(Site site, bool leaving) {
  if (turn == 0) meeting_site = site;
  if (site.line() != meeting_site.line() || site.column() != meeting_site.column()) {
    basilar::fail("the lanes of a warp part ways, to ", site.file_name(), ":", site.line(), " and ",
                  meeting_site.file_name(), ":", meeting_site.line());
  }
  if (_setjmp(lanes[turn].resume) == 0) pass_turn(leaving);
}

void run_lane() {
  try {
    for (;;) {
      (*kernel)();
      pause_at(Site::current(), true);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  _longjmp(grid_resume, 1);
}

void reset(Lane& lane) {
  getcontext(&lane.start);
  lane.start.uc_stack.ss_sp = lane.stack;
  lane.start.uc_stack.ss_size = sizeof lane.stack;
  makecontext(&lane.start, run_lane, 0);
  lane.started = false;
}

void run_warp() {
  if (_setjmp(grid_resume) == 0) enter(0);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void fault(const char* what) {
  basilar::fail(what, " in block ", blockIdx.x, ", thread ", threadIdx.x);
}

void out_of_bounds(std::int64_t index, std::int64_t size) {
  fault(basilar::concat("index ", index, " is outside [0, ", size, ")").c_str());
}

const Meeting& meet(unsigned mask, std::uint64_t value, Site site) {
  basilar::require(mask == ~0u, "only whole warps are emulated");
  Meeting& meeting = meetings[meetings_held % 2];
  const unsigned lane = threadIdx.x % kLanes;
  meeting.values[lane] = value;
  meeting.ballot = (turn == 0 ? 0 : meeting.ballot) | unsigned{value != 0} << lane;
  pause_at(site, false);
  return meeting;
}

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& body) {
  const basilar::FlushDenormals flush;  // as --ftz does
  check_index(config.dynamicSmemBytes, sizeof basilar_shared_memory + 1);
  kernel = &body;
  failure = nullptr;
  backwards = std::getenv("EMULATED_GPU_BACKWARDS");
  for (Lane& lane : lanes) reset(lane);
  const unsigned blocks = config.gridDim.x, warps = config.blockDim.x / kLanes;
  for (unsigned block = 0; block < blocks; ++block) {
    blockIdx.x = backwards ? blocks - 1 - block : block;
    std::memset(basilar_shared_memory, 0xFF, config.dynamicSmemBytes);
    for (unsigned warp = 0; warp < warps; ++warp) {
      first_thread = (backwards ? warps - 1 - warp : warp) * kLanes;
      run_warp();
    }
  }
}

}  // namespace emulator
