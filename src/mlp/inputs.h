// From the rows of a table to the features that the first layer reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "mlp/layers.h"

namespace foretide::mlp {

// Stored row by row, since a batch takes its rows from all over the table.
struct Table {
  std::size_t rows = 0;
  std::size_t n_numbers = 0;
  std::vector<std::size_t> levels;  // Of each category.
  std::vector<float> numbers;
  std::vector<std::uint32_t> codes;  // Counted from 1. Zero is a missing value.
};

// Scales `x` and bends it smoothly into (-3, 3), so that no outlier dominates. A missing value
// takes the centre.
float squash(double x, double centre, double spread);

// The features are the numbers, their periodic embeddings, and then each category: a flag for each
// level if it has few, and a learnt vector if not.
class Inputs {
 public:
  static constexpr std::size_t kMostFlags = 8;
  static constexpr std::size_t kEmbeddingSize = 8;

  Inputs(Layout& layout, const Table& table, bool periodic);

  std::size_t size() const { return features_.rows(); }

  void initialise(Floats& weights, Random& random) const;

  // Lanes past `n` repeat the last row.
  ConstBlock forward(const Pass& pass, const std::size_t* rows, std::size_t n);
  void backward(const Pass& pass, ConstBlock gradient);

 private:
  struct Category {
    std::size_t first;  // Its place among the features.
    std::size_t size;
    std::optional<neural::Embedding> embedding;
    neural::Embedding::Levels codes;
  };

  std::size_t n_embedded() const {
    return waves_ ? PeriodicEmbedding::kSize * table_.n_numbers : 0;
  }
  void load(const std::size_t* rows, std::size_t n);

  const Table& table_;
  std::optional<PeriodicEmbedding> waves_;
  std::vector<Category> categories_;
  Blocks features_{0, 0};
};

}  // namespace foretide::mlp
