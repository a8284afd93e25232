// Constants of hearing that several models use.
#pragma once

namespace basilar {

inline constexpr double kReferencePascals = 20e-6;  // 0 dB SPL

// Glasberg and Moore (1990): ERB = kMinErbHz (1 + kErbSlope f), at a frequency f in Hz. Authors
// round the slope in two more ways, which their models keep: as f / kEarQ, and as kErbPerHz f.
inline constexpr double kMinErbHz = 24.7, kErbSlope = 0.00437, kEarQ = 9.26449, kErbPerHz = 0.108;
inline constexpr double kErbCornerHz = kEarQ * kMinErbHz;

}  // namespace basilar
