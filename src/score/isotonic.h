#pragma once

#include <vector>

namespace foretide::score {

// Pools neighbours until the blocks' weighted means rise strictly, which is the least-squares
// rising fit. Returns each value's block, from 1.
std::vector<int> rising_blocks(const std::vector<double>& values,
                               const std::vector<double>& weights);

}  // namespace foretide::score
