// What the cochleas that take an audiogram share.
#pragma once

#include "basilar/audiogram.h"
#include "pipeline/fields.h"

namespace basilar {

void audiogram_fields(Audiogram& audiogram, Fields& field);

// For a model with so many ears. An empty audiogram passes.
void check_audiogram(const Audiogram& audiogram, int ears);

// In dB HL.
double threshold_at(const Audiogram& audiogram, int ear, double hz);

// In dB, and never negative.
double loss_at(const Audiogram& audiogram, int ear, double hz);

}  // namespace basilar
