// Networks work on shards of kLanes examples. A block holds a shard's values, with a row for each
// feature and a lane for each example, so every operation is vector arithmetic along the rows,
// whatever the sizes of the layers.
#pragma once

#include <algorithm>
#include <cstddef>

#include "numeric/simd.h"

namespace foretide::neural {

constexpr std::size_t kLanes = 32;

using Floats = simd::Buffer<float>;

constexpr std::size_t divide_up(std::size_t n, std::size_t by) { return (n + by - 1) / by; }

// The least whole number of the widest vectors that holds `n` floats, in floats.
constexpr std::size_t padded(std::size_t n) {
  constexpr std::size_t kWidest = simd::kWidestBytes / sizeof(float);
  return divide_up(n, kWidest) * kWidest;
}

// A view, which owns nothing.
template <class Float>
struct BlockOf {
  Float* data = nullptr;
  std::size_t rows = 0;

  std::size_t size() const { return rows * kLanes; }
  Float* row(std::size_t i) const { return data + i * kLanes; }
  Float& operator()(std::size_t i, std::size_t lane) const { return row(i)[lane]; }
  BlockOf slice(std::size_t first, std::size_t n) const { return {row(first), n}; }
  BlockOf head(std::size_t n) const { return {data, n}; }
  BlockOf from(std::size_t first) const { return {row(first), rows - first}; }
  operator BlockOf<const float>() const { return {data, rows}; }
};

using Block = BlockOf<float>;
using ConstBlock = BlockOf<const float>;

inline void clear(Block x) { std::fill_n(x.data, x.size(), 0.0F); }
inline void copy(ConstBlock from, Block to) { std::copy_n(from.data, from.size(), to.data); }

// Storage for blocks of one height, end to end: one for each time step, say.
class Blocks {
 public:
  Blocks(std::size_t count, std::size_t rows) : rows_(rows), values_(count * rows * kLanes) {}

  std::size_t rows() const { return rows_; }
  Block operator[](std::size_t i) { return {values_.data() + i * rows_ * kLanes, rows_}; }
  Block all() { return {values_.data(), values_.size() / kLanes}; }

 private:
  std::size_t rows_;
  Floats values_;
};

}  // namespace foretide::neural
