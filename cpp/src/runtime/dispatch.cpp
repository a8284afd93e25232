#include "runtime/dispatch.h"

#include <array>
#include <atomic>
#include <cstdlib>

#include "basilar/runtime.h"
#include "runtime/error.h"
#include "runtime/text.h"

namespace basilar {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"sse2", "avx2", "avx512", "neon"};

std::string_view name_of(Isa isa) { return kNames[static_cast<int>(isa)]; }

std::vector<Isa> available() {
#if defined(__x86_64__)
  std::vector<Isa> found = {Isa::sse2};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return found;
  found.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    found.push_back(Isa::avx512);
  }
  return found;
#else
  return {Isa::neon};
#endif
}

Isa find(std::string_view name, std::string_view asked_by) {
  for (Isa isa : available()) {
    if (name_of(isa) == name) return isa;
  }
  fail(asked_by, " is '", name, "', but this processor runs only: ", join(available_simd()));
}

std::atomic<Isa>& chosen() {
  static std::atomic<Isa> isa = [] {
    const char* forced = std::getenv("BASILAR_SIMD");
    return forced && *forced ? find(forced, "BASILAR_SIMD") : available().back();
  }();
  return isa;
}

}  // namespace

Isa active_isa() { return chosen().load(std::memory_order_relaxed); }

std::string_view version() { return BASILAR_VERSION; }

std::vector<std::string> available_simd() {
  std::vector<std::string> names;
  for (Isa isa : available()) names.emplace_back(name_of(isa));
  return names;
}

std::string active_simd() { return std::string(name_of(active_isa())); }

void use_simd(std::string_view name) { chosen() = find(name, "the instruction set"); }

}  // namespace basilar
