#include "runtime/thread_pool.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace basilar {
namespace {

// A thread that sleeps may lose its processor for a whole time slice, so short waits are spun.
constexpr std::chrono::microseconds kSpin{300};

thread_local ThreadPool* innermost = nullptr;

std::atomic<int> max_threads_used = 1;

}  // namespace

ThreadPool::ThreadPool() : outer_(std::exchange(innermost, this)) {}

ThreadPool::~ThreadPool() {
  announce([&] { job_ = nullptr, ++jobs_; });
  for (std::thread& thread : threads_) thread.join();
  innermost = outer_;
}

ThreadPool* ThreadPool::idle() { return innermost && !innermost->job_ ? innermost : nullptr; }

void ThreadPool::start(int helpers, const std::function<void(int)>& job) {
  try {
    while (std::ssize(threads_) < helpers) {
      threads_.emplace_back(&ThreadPool::serve, this, std::ssize(threads_) + 1, jobs_.load());
    }
  } catch (const std::system_error&) {
    // The system allows no more threads; those that started do the work.
  }
  const int used = 1 + std::min(helpers, static_cast<int>(threads_.size()));
  if (used > max_threads_used) max_threads_used = used;
  announce([&] { job_ = &job, helpers_ = helpers, working_ = std::ssize(threads_), ++jobs_; });
}

bool ThreadPool::finished_within(std::chrono::milliseconds time) {
  if (!await([&] { return working_ == 0; }, time)) return false;
  job_ = nullptr;
  return true;
}

void ThreadPool::serve(int index, std::uint64_t served) {
  for (;; ++served) {
    while (!await([&] { return jobs_ != served; }, std::chrono::hours(1))) continue;
    if (!job_) return;
    if (index <= helpers_) (*job_)(index);
    announce([&] { --working_; });
  }
}

template <class Condition>
bool ThreadPool::await(Condition condition, std::chrono::milliseconds time) {
  for (const auto end = std::chrono::steady_clock::now() + kSpin;
       std::chrono::steady_clock::now() < end;) {
    if (condition()) return true;
  }
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, time, condition);
}

template <class Change>
void ThreadPool::announce(Change change) {
  const std::lock_guard lock(mutex_);
  change();
  changed_.notify_all();
}

int take_max_threads_used() { return max_threads_used.exchange(1); }

}  // namespace basilar
