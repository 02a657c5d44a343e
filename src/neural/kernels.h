// The products and other loops in which a network spends its time.
#pragma once

#include <cstddef>

#include "neural/block.h"

namespace foretide::neural {

// Element (i, j) is at data[i * down + j * across].
struct Strided {
  const float* data;
  std::size_t down;
  std::size_t across;
};

// C = A B + start, where B and C are stored row by row and have a padded() number of columns.
struct Product {
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
  Strided a;
  const float* b;
  float* c;
  const float* start = nullptr;  // A number for each row. If null, the product is added to C.
};

void multiply(const Product& product);

// y += A x in each lane, where A differs from lane to lane. Its elements are rows of kLanes, as
// are those of x, which lie `x_step` floats apart.
void multiply_lanes(Strided a, const float* x, std::size_t x_step, std::size_t inner, Block y);

// Writes each lane of `x` as a row of padded(x.rows) floats.
void transpose(ConstBlock x, float* lanes);

// y += x, for a padded() `n`.
void add(const float* x, float* y, std::size_t n);

inline void add(ConstBlock x, Block y) { add(x.data, y.data, x.size()); }

// y *= x, element by element.
void scale_by(ConstBlock x, Block y);

// sums[i] += the sum over lanes of row i of `x` times the row at y + i * y_step.
void add_row_products(ConstBlock x, const float* y, std::size_t y_step, float* sums);

// sums[i] += the sum over lanes of row i of `x`.
void add_row_sums(ConstBlock x, float* sums);

double sum_of_squares(const Floats& x);

// Down each lane, in place.
void softmax(Block x);

// Turns the gradient of a softmax's result `y` into that of its argument.
void softmax_backward(ConstBlock y, Block gradient);

}  // namespace foretide::neural
