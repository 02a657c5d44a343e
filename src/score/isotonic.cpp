#include "score/isotonic.h"

#include <cstddef>

namespace foretide::score {

std::vector<int> rising_blocks(const std::vector<double>& values,
                               const std::vector<double>& weights) {
  struct Block {
    double sum;
    double weight;
    std::size_t end;
  };
  std::vector<Block> blocks;
  for (std::size_t i = 0; i < values.size(); ++i) {
    Block next{values[i] * weights.at(i), weights[i], i + 1};
    while (!blocks.empty() && blocks.back().sum * next.weight >= next.sum * blocks.back().weight) {
      next.sum += blocks.back().sum;
      next.weight += blocks.back().weight;
      blocks.pop_back();
    }
    blocks.push_back(next);
  }
  std::vector<int> numbers;
  int number = 0;
  for (const Block& block : blocks) numbers.resize(block.end, ++number);
  return numbers;
}

}  // namespace foretide::score
