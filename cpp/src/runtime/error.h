#pragma once

#include <cmath>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace basilar {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(7);
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw std::invalid_argument(concat(parts...));
}

// State the condition positively, so that NaN fails it.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

// Returns work(), and puts "context: " before the message of its refusal.
template <class Context, class Work>
auto in_context(const Context& context, Work work) {
  try {
    return work();
  } catch (const std::invalid_argument& error) {
    fail(context, ": ", error.what());
  }
}

inline void require_positive(std::string_view name, double value) {
  require(value > 0 && std::isfinite(value), name, " must be a positive number, not ", value);
}

inline void require_within(std::string_view name, double value, double low, double high) {
  require(value >= low && value <= high, name, " must be from ", low, " to ", high, ", not ",
          value);
}

}  // namespace basilar
