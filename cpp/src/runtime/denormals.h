#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace basilar {

// Flushes denormals to zero on this thread while it lives: decaying filters would crawl otherwise.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(mode()) { resume(); }
  ~FlushDenormals() { suspend(); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

  void suspend() const { set_mode(saved_); }
  void resume() const { set_mode(kFlushing); }

 private:
#if defined(__x86_64__)
  // Flush-to-zero and denormals-are-zero, with exceptions masked and rounding to nearest.
  static constexpr std::uint64_t kFlushing = 0x9FC0;
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#else
  static constexpr std::uint64_t kFlushing = 1 << 24;
  static std::uint64_t mode() {
    std::uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

  std::uint64_t saved_;
};

}  // namespace basilar
