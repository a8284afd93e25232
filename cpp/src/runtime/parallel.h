// Threads live for one call only, so a process may fork between calls.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>

#include "basilar/runtime.h"
#include "runtime/denormals.h"

namespace basilar {

// One thread's part in a call. Denormals are flushed while it lives.
class Worker {
 public:
  Worker(int index, const std::function<void()>* poll, const std::atomic<bool>* cancelled);

  // From 0, for per-thread scratch space.
  int index() const { return index_; }

  // Throws if the call was abandoned. Long tasks call it every few milliseconds.
  void checkpoint();

 private:
  int index_;
  const std::function<void()>* poll_;
  const std::atomic<bool>* cancelled_;
  std::chrono::steady_clock::time_point last_poll_ = {};
  FlushDenormals flush_;
};

// How many threads are worth starting for about `seconds` of work on one.
int useful_threads(const Execution& execution, double seconds);

// For tests, so that small inputs are divided too: sets the work that is worth one thread, and
// returns the former value.
double exchange_seconds_worth_a_thread(double seconds);

// Runs body(task, worker) for each task, in rising order of start, on at most `threads` threads
// of which the caller's is the first. Rethrows the first exception. The caller's thread starts with
// `meanwhile`, if there is one, in its own floating-point mode.
void parallel_for(std::size_t tasks, int threads, const Execution& execution,
                  const std::function<void(std::size_t, Worker&)>& body,
                  const std::function<void()>& meanwhile = {});

}  // namespace basilar
