#pragma once

#include "basilar/export.h"

BASILAR_PUBLIC_BEGIN
namespace basilar {

enum class Window { hann, hamming, none };

// The RMS under a sliding symmetric window whose power is divided out. Length and hop are rounded
// to whole samples; the first frame starts at sample 0, and only whole frames are given. Times
// that are plainly milliseconds, such as any over 3, are refused.
struct Frames {
  double length = 0.025;  // s
  double hop = 0.010;     // s
  Window window = Window::hann;
  bool log = false;     // give ln(max(RMS, floor))
  double floor = 1e-8;  // in the signal's unit
};

void validate(const Frames& frames);

}  // namespace basilar
BASILAR_PUBLIC_END
