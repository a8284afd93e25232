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
  other,      // any other signal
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

  int planes() const { return std::reduce(leading.begin(), leading.end(), 1, std::multiplies{}); }
};

}  // namespace basilar
