// A model's outputs. Their kinds alone decide which model may follow which.
#pragma once

#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace basilar {

enum class Kind {
  sound,      // in pascals, with one channel
  motion,     // signed, and has passed no hair cell
  potential,  // of an inner hair cell, in volts from rest
  rate,       // 1/s
  spikes,     // events, not a signal
  image,      // frames with an axis of lags
  frames,     // of RMS, and what is made of them
  other,      // any other signal
};

// By spontaneous rate.
enum class FiberClass { low, medium, high, unknown };
inline constexpr const char* kFiberClassNames[] = {"low", "medium", "high", ""};

// Neighbouring fibres of a port that are of one class.
struct FiberRun {
  FiberClass kind = FiberClass::unknown;
  int count = 1;
  double stands_for = 1;  // so many fibres of a healthy nerve, each
  double survival = 1;    // of those; the port has a survivor's response
};

struct Port {
  std::string name;
  std::string unit;
  Kind kind = Kind::other;
  bool main = false;    // kept by default; if no port says so, the first is
  bool present = true;  // false if the parameters turn it off, which only the last ports allow

  // The design settles the rest.
  bool non_negative = false;      // as every Kind::rate is, without saying so
  std::vector<int> leading = {};  // axes before the channels, ears first if there are two
  int fibers = 0;                 // for spikes: in each channel and ear
  int trials = 1;                 // for a signal that differs between them: its axis after the ears
  std::vector<double> lags = {};  // for an image: along the last of the leading axes, s
  std::vector<FiberRun> fiber_runs = {FiberRun{}};  // of its spikes, or its axis after the trials

  int planes() const { return std::reduce(leading.begin(), leading.end(), 1, std::multiplies{}); }
};

}  // namespace basilar
