// Products with a state's transition. Its processes are independent, so it is zero outside their
// blocks on the diagonal, and most blocks are a single number.
#pragma once

#include <vector>

#include "numeric/dense.h"
#include "numeric/lanes.h"

namespace foretide::mixed {

class Transition {
 public:
  Transition(const Matrix& t, const std::vector<Size>& orders)
      : size_(t.rows()), diagonal_(simd::padded(size_)), columns_(size_, diagonal_.size()) {
    Size first = 0;
    for (const Size order : orders) {
      for (Size i = first; i < first + order; ++i) {
        diagonal_[i] = t[i][i];
        if (order > 1) coupled_.push_back(i);
        for (Size k = first; k < first + order; ++k) {
          if (k == i || t[i][k] == 0.0) continue;
          couplings_.push_back({i, k, t[i][k]});
          columns_[k][i] = t[i][k];
        }
      }
      first += order;
    }
  }

  // out = T x, where x has a row for each element of the state.
  template <Size Bytes>
  FORETIDE_INLINE void times(simd::Lanes<Bytes> lanes, const double* x, double* out) const {
    const Size n = lanes.n;
    for (Size i = 0; i < size_; ++i) lanes.set(out + i * n, diagonal_[i], x + i * n);
    for (const Cell& cell : couplings_) {
      lanes.add(out + cell.row * n, cell.value, x + cell.column * n);
    }
  }

  // out = T x T' for a symmetric x, and half = T x. The result is symmetric to the last bit, since
  // a filter never forgets the difference.
  template <Size Bytes>
  FORETIDE_INLINE void around(simd::Lanes<Bytes> lanes, const double* x, double* half,
                              double* out) const {
    const Size n = lanes.n;
    const double* diagonal = diagonal_.data();
    times(lanes, x, half);
    for (Size i = 0; i < size_; ++i) {
      const double* from = x + i * n;
      lanes.each([=](Size j) FORETIDE_KERNEL {
        lanes.at(out + i * n + j) = (diagonal[i] * lanes.at(diagonal + j)) * lanes.at(from + j);
      });
    }
    for (const Size i : coupled_) {
      const double* from = half + i * n;
      lanes.each([=](Size j) FORETIDE_KERNEL {
        auto sum = lanes.at(diagonal + j) * lanes.at(from + j);
        for (const Size k : coupled_) sum += from[k] * lanes.at(columns_[k] + j);
        lanes.at(out + i * n + j) = sum;
      });
    }
    for (const Size i : coupled_) {
      for (Size j = 0; j < size_; ++j) out[j * n + i] = out[i * n + j];
    }
  }

 private:
  struct Cell {
    Size row;
    Size column;
    double value;
  };

  Size size_;
  simd::Buffer<double> diagonal_;
  std::vector<Size> coupled_;  // the elements of the larger blocks
  // What lies off the diagonal, cell by cell and with a row for each column.
  std::vector<Cell> couplings_;
  Matrix columns_;
};

}  // namespace foretide::mixed
