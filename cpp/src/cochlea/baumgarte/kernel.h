// One sample of the ladder is a wave D down to the apex and a wave U back up, each a first-order
// recurrence along the sections. So each lane holds a stretch of neighboring sections, one a row.
// What a stretch adds to a wave is a weighted sum, a small matrix turns those sums into the wave
// that enters each stretch, and then all stretches run their recurrences side by side.
//
// In place of U the kernel carries X = (U - D) / 2. With q the shunt's wave times beta:
//   flow = q - (1 - alpha) D[i]      D[i-1] = alpha D[i] + q - B
//   X[i] = (1 - gamma) X[i-1] + flow      E = B - 2 gamma X[i-1]      q <- 2 beta (X[i] + D[i]) - q
// where B leaves section i's resonator and E enters it.
// Equations and symbols: docs/equations/baumgarte.md.
#pragma once

#include "pipeline/block.h"
#include "runtime/dispatch.h"

namespace basilar::baumgarte {

inline constexpr int kReach = 8;  // sections that an outer hair cell drives, on each side

// The vectors of a row. A section whose coefficients are all 0 lets both waves through.
enum Column {
  kLeak,             // 1 - alpha, the shunt's share of the admittance at its node
  kTwoBeta,          // beta is the share of the shunt's capacitor alone
  kGamma,            // the resonator's share of the resistance in its loop
  kKappa,            // 1 - cos(theta), for a resonance of theta radians a sample
  kLoss,             // the voltage is u = E + gain J - loss E, where J is the hair cells' drive
  kGain,             //
  kSecondGain,       // the second resonator's voltage is its capacitor's wave plus
  kSecondLoad,       //   gain J - load u - loss capacitor - pull coil
  kSecondLoss,       //
  kSecondPull,       //
  kDownToEnd,        // the product of alpha over the rest of the stretch
  kUpToEnd,          // likewise of 1 - gamma
  kShunt,            // q, the first of the state
  kLeaving,          // B
  kStored,           // the resonator's running sum of waves
  kSecondCapacitor,  //
  kSecondCoil,       // halved
  kDown,             // D, the first of what lasts for one sample only
  kFlow,             //
  kDrive,            // J
  kBm,               //
  kIhc,              //
  kColumns,
};

struct MiddleEar {  // each element's share of the admittance or the resistance at its junction
  double source, shunt_coil, capacitor, series_coil, bridge, branch;
};

// What is not particular to a section.
struct Globals {
  MiddleEar middle_ear;
  bool at_oval_window;
  double positive_volts, negative_volts;  // of the source, for one pascal
  double apex_port, apex_loss;            // twice the ladder's and the resistor's shares
  float saturation;                       // 1, or 0 for linear amplifiers
  float weights[kReach + 1];              // by distance
};

struct Ladder {
  Globals globals;
  int rows;      // a multiple of kReach and of the vector width
  float* table;  // [rows][kColumns][width]
  // The hair cells' outputs, [kReach + rows + kReach][width]: the margins repeat the neighboring
  // stretches.
  float* amplified;
  // [width][width]: what each stretch's sum adds to the wave that enters each other one. The last
  // stretch on a wave's way feeds none, so its line holds the share of the wave from outside.
  const float* down_matrix;
  const float* up_matrix;
  float down_sums[kLanes] = {};
  double shunt_coil = 0, capacitor = 0, series_coil = 0, apex = 0;  // the waves that they hold
};

template <Isa>
[[gnu::visibility("hidden")]] int vector_width();

template <Isa>
void run(Ladder& ladder, const float* sound, int samples, const Block& bm, const Block& ihc);

}  // namespace basilar::baumgarte
