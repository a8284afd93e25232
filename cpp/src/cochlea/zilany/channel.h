#pragma once

#include <array>

#include "basilar/zilany2014.h"
#include "cochlea/zilany/kernel.h"

namespace basilar {

struct ZilanyChannel {
  std::array<float, kZilanyCoefficients> coefficients;
  float first_d, first_gain;  // of the control filter
  int calendar_span;          // the furthest ahead that its gain is scheduled, samples
  int delay;                  // of the hair cell's potential, samples
  // Derivatives by cohc: of two coefficients, and of the first values.
  double d_per_opening_slope, tau_per_opening_slope, first_d_slope, first_gain_slope;
};

ZilanyChannel design_zilany_channel(Zilany2014::Species species, double cf, double cohc,
                                    double cihc, double fs);

}  // namespace basilar
