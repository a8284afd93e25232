#pragma once

#include <cstddef>

namespace basilar {

inline constexpr std::size_t kHugePage = 2 << 20;

// For memory that is yet to be touched. Faulting in small pages takes several times as long as a
// filterbank takes to fill them.
void ask_for_huge_pages(void* data, std::size_t bytes);

}  // namespace basilar
