// Exact nearest neighbours under any Minkowski distance. A k-d tree skips what it can, and its
// leaves are scanned with vectors. In many dimensions it can skip little, so queries go through it
// in batches, which read each leaf from memory once.
#pragma once

#include <cstddef>
#include <vector>

#include "numeric/simd.h"
#include "parallel/runner.h"

namespace foretide::neighbours {

// A matrix stored column by column.
struct Points {
  const double* values;
  std::size_t n;
  std::size_t dimensions;

  double operator()(std::size_t point, std::size_t axis) const { return values[axis * n + point]; }
};

struct Neighbour {
  std::size_t point;
  double distance;
  double share;  // 1, except that points tied for the last places share them
};

struct Query {
  std::vector<double> place;
  std::size_t skip;  // a point to ignore
};

// The most points in a leaf, and queries in a batch.
constexpr std::size_t kBlockSize = 64;

class Tree {
 public:
  // `power` is at least 1, and may be infinite. The points must be finite.
  Tree(const Points& points, double power);

  // The `k` points nearest to each query of a batch.
  std::vector<std::vector<Neighbour>> nearest(const std::vector<Query>& batch, std::size_t k,
                                              const Job& job) const;

 private:
  // Its points are order_[begin] to order_[end - 1].
  struct Node {
    std::size_t begin;
    std::size_t end;
    std::size_t left = 0;  // 0 in a leaf
    std::size_t right = 0;
    std::size_t axis = 0;  // of the split
  };
  class Search;

  std::size_t build(const Points& points, std::size_t begin, std::size_t end);
  std::size_t add_box(const Points& points, std::size_t begin, std::size_t end);

  std::size_t dimensions_;
  double power_;
  std::vector<std::size_t> order_;
  std::vector<Node> nodes_;
  std::vector<double> lows_;  // each node's bounding box
  std::vector<double> highs_;
  simd::Buffer<double> leaves_;  // each leaf's points, axis by axis
};

}  // namespace foretide::neighbours
