#pragma once

#include <vector>

#include "ops/fourier_kernel.h"

namespace basilar {

// They also serve every smaller size.
std::vector<float> make_twiddles(int size);

}  // namespace basilar
