#pragma once

namespace basilar::kates {

// How many threads may hold a pair's signals at once, and still leave half of the memory free; at
// least 1. Refuses a pair that is too long. `quality` stands for HASQI or HAAQI.
int pairs_that_fit(double shorter_seconds, double longer_seconds, bool quality);

}  // namespace basilar::kates
