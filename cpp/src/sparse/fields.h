// The parameters of the sparse coders.
#pragma once

#include "basilar/live.h"
#include "pipeline/fields.h"

namespace basilar {

void declare_fields(Gammachirp& channel, Fields& field);
void declare_fields(PaperLca& solver, Fields& field);
void declare_fields(Lca& solver, Fields& field);
void declare_fields(MatchingPursuit& solver, Fields& field);
void declare_fields(PerceptualPursuit& solver, Fields& field);
void declare_fields(EncoderOptions& options, Fields& field);

}  // namespace basilar
