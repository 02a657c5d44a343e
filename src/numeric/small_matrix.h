// Symmetric systems of a few dozen unknowns, solved inside hot loops. At this size a call into
// LAPACK costs more than the arithmetic.
#pragma once

#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace foretide {

using Vector = std::vector<double>;

inline double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

class SmallMatrix {
 public:
  explicit SmallMatrix(std::size_t size = 0) : size_(size), values_(size * size) {}

  std::size_t size() const { return size_; }
  double& operator()(std::size_t i, std::size_t j) { return values_[i * size_ + j]; }
  double operator()(std::size_t i, std::size_t j) const { return values_[i * size_ + j]; }

  // Overwrites the lower triangle with its Cholesky factor. False if it is not positive definite.
  bool factor() {
    SmallMatrix& a = *this;
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        double rest = a(i, j);
        for (std::size_t k = 0; k < j; ++k) rest -= a(i, k) * a(j, k);
        if (j == i && !(rest > 0.0)) return false;
        a(i, j) = j == i ? std::sqrt(rest) : rest / a(j, j);
      }
    }
    return true;
  }

  // After factor(), these solve L x = b and L' x = b in place, in the leading block of b's size.
  void solve_lower(Vector& b) const {
    for (std::size_t i = 0; i < b.size(); ++i) {
      for (std::size_t k = 0; k < i; ++k) b[i] -= (*this)(i, k) * b[k];
      b[i] /= (*this)(i, i);
    }
  }

  void solve_upper(Vector& b) const {
    for (std::size_t i = b.size(); i-- > 0;) {
      for (std::size_t k = i + 1; k < b.size(); ++k) b[i] -= (*this)(k, i) * b[k];
      b[i] /= (*this)(i, i);
    }
  }

 private:
  std::size_t size_;
  Vector values_;
};

}  // namespace foretide
