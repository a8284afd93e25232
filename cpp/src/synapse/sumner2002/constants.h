// The constants of Sumner et al. (2002), scaled so that float32 holds their powers: lengths in nm,
// conductances in nS, and calcium in units of 1e-11. Potentials are in volts, rates in 1/s.
#pragma once

namespace basilar::sumner {

// The hair cell.
inline constexpr double kCiliaTau = 2.13e-3;
inline constexpr double kHalfOpen = 7;    // u0 and u1
inline constexpr double kWideSlope = 85;  // s0, which is 17 times s1
inline constexpr double kMaxApical = 8, kApicalAtRest = 1.974, kPotassium = 18;
inline constexpr double kCapacitance = 6e-3;  // nF
inline constexpr double kEndocochlear = 0.1;
inline constexpr double kRest = -0.05;

// Calcium.
inline constexpr double kCalciumReversal = 0.066;
inline constexpr double kCalciumTau = 1e-4;  // of both the gate and the concentration
inline constexpr double kGateSlope = 130, kGateRatio = 400;
inline constexpr double kReleaseScale = 0.2;  // z

// The transmitter.
inline constexpr double kReplenish = 10, kLoss = 2580, kReuptake = 6580, kReprocess = 66.31;
inline constexpr double kClearance = kLoss + kReuptake;
inline constexpr double kTakenUp = kReuptake / kClearance;  // of what enters the cleft

}  // namespace basilar::sumner
