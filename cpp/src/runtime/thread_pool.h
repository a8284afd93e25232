#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace basilar {

// Threads that help the one that made it. While a pool lives, parallel_for on that thread uses it,
// and so starts no threads of its own.
class ThreadPool {
 public:
  ThreadPool();
  ~ThreadPool();

  // Of this thread, if it has one that is not at work.
  static ThreadPool* idle();

  // Calls job(1) to job(helpers) on other threads, or on as many as the system allows.
  void start(int helpers, const std::function<void(int)>& job);
  bool finished_within(std::chrono::milliseconds time);

 private:
  void serve(int index, std::uint64_t served);
  template <class Condition>
  bool await(Condition condition, std::chrono::milliseconds time);
  template <class Change>
  void announce(Change change);

  ThreadPool* const outer_;
  std::vector<std::thread> threads_;
  const std::function<void(int)>* job_ = nullptr;  // null sends the threads home
  int helpers_ = 0;
  std::atomic<std::uint64_t> jobs_ = 0;
  std::atomic<int> working_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

// For tests: the most threads that shared a job since this was last asked, its caller's included.
int take_max_threads_used();

}  // namespace basilar
