// All of a network's weights lie in one array, and its gradient and the optimiser's state in others
// of the same shape. Layers hold only their places in it, so one network serves any set of weights.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "neural/block.h"
#include "numeric/random.h"

namespace foretide::neural {

// A matrix, stored column by column. Each column is padded with zeros to whole vectors.
struct Tensor {
  std::size_t offset;
  std::size_t rows;
  std::size_t columns;

  std::size_t stride() const { return padded(rows); }
  std::size_t index(std::size_t row, std::size_t column) const {
    return offset + column * stride() + row;
  }
};

class Layout {
 public:
  struct Entry {
    std::string name;
    Tensor tensor;
    double spread;  // Weights start uniform between -spread and spread.
  };

  Tensor add(const std::string& name, std::size_t rows, std::size_t columns, double spread) {
    const Tensor tensor{size_, rows, columns};
    entries_.push_back({name, tensor, spread});
    size_ += tensor.stride() * columns;
    return tensor;
  }

  std::size_t size() const { return size_; }
  const std::vector<Entry>& entries() const { return entries_; }

  Floats initial_weights(Random& random) const {
    Floats weights(size_);
    for (const auto& [name, tensor, spread] : entries_) {
      for (std::size_t column = 0; column < tensor.columns; ++column) {
        for (std::size_t row = 0; row < tensor.rows; ++row) {
          weights[tensor.index(row, column)] = spread * (2 * random.uniform() - 1);
        }
      }
    }
    return weights;
  }

 private:
  std::vector<Entry> entries_;
  std::size_t size_ = 0;
};

// What layers need for one pass over a shard. Backward passes add to `gradient`.
struct Pass {
  const float* weights;
  float* gradient = nullptr;
  Random* random = nullptr;  // Null outside training, which turns dropout off.
};

}  // namespace foretide::neural
