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

  // Sets each element to the next value of `draw()`, column by column.
  template <class Draw>
  void fill(Floats& weights, Draw draw) const {
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = 0; row < rows; ++row) weights[index(row, column)] = draw();
    }
  }
};

// How fast a run of weights learns and decays, as multiples of the optimiser's own rates.
struct Pace {
  std::size_t size;
  double rate = 1;
  double decay = 1;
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
    paces_.push_back({tensor.stride() * columns});
    size_ += tensor.stride() * columns;
    return tensor;
  }

  void set_pace(const Tensor& tensor, double rate, double decay) {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (entries_[i].tensor.offset == tensor.offset) paces_[i] = {paces_[i].size, rate, decay};
    }
  }

  std::size_t size() const { return size_; }
  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<Pace>& paces() const { return paces_; }

  Floats initial_weights(Random& random) const {
    Floats weights(size_);
    for (const Entry& entry : entries_) {
      entry.tensor.fill(weights, [&] { return entry.spread * (2 * random.uniform() - 1); });
    }
    return weights;
  }

 private:
  std::vector<Entry> entries_;
  std::vector<Pace> paces_;
  std::size_t size_ = 0;
};

// What layers need for one pass over a shard. Backward passes add to `gradient`.
struct Pass {
  const float* weights;
  float* gradient = nullptr;
  Random* random = nullptr;  // Null outside training, which turns dropout off.
  double restraint = 1;      // The share of the full dropout rate to use.
};

}  // namespace foretide::neural
