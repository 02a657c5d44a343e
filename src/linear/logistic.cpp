#include "linear/logistic.h"

#include <algorithm>
#include <cmath>

#include "numeric/dense.h"

namespace foretide::linear {
namespace {

constexpr Size kChunk = 256;

// Turns a row's logits into probabilities, and returns the log of its own class's.
double normalise(double* logits, Size n_logits, Size own_class) {
  const double own = own_class == 0 ? 0.0 : logits[own_class - 1];
  const double top = std::max(0.0, *std::max_element(logits, logits + n_logits));
  const auto odds = [top](double logit) { return logit == top ? 1.0 : std::exp(logit - top); };
  double total = odds(0.0);
  for (Size a = 0; a < n_logits; ++a) total += logits[a] = odds(logits[a]);
  for (Size a = 0; a < n_logits; ++a) logits[a] /= total;
  return own - top - std::log(total);
}

class Sums {
 public:
  Sums(const ClassRows& rows, const double* coefficients)
      : rows_(rows),
        gradient_(rows.n_logits, rows.n_terms),
        blocks_(rows.n_logits * (rows.n_logits + 1) / 2, Matrix(rows.n_terms, rows.n_terms)) {
    read_rows(coefficients, rows.n_terms, 0, rows.n_terms, rows.n_logits, coefficients_);
  }

  void add_rows(Size first, Size count) {
    read_rows(rows_.x, rows_.n_rows, first, count, rows_.n_terms, x_);
    multiply(x_, coefficients_, chances_);
    errors_.reshape(rows_.n_logits, count);
    for (Size i = 0; i < count; ++i) {
      const Size own = rows_.classes[first + i];
      const double weight = rows_.weights[first + i];
      for (Size a = 0; a < rows_.n_logits; ++a) chances_[i][a] += rows_.offsets[first + i];
      value_ += weight * normalise(chances_[i], rows_.n_logits, own);
      for (Size a = 0; a < rows_.n_logits; ++a) {
        errors_[a][i] = weight * (static_cast<double>(own == a + 1) - chances_[i][a]);
      }
    }
    gradient_ = gradient_ + errors_ * x_;
    add_information(rows_.weights + first);
  }

  Likelihood likelihood() {
    const Size n = rows_.n_terms;
    const Size size = n * rows_.n_logits;
    Likelihood result{
        value_, {gradient_[0], gradient_[0] + size}, std::vector<double>(size * size)};
    for_each_block([&](Size a, Size b, Matrix& block) {
      mirror_upper(block);
      for (Size j = 0; j < n; ++j) {
        std::copy_n(block[j], n, &result.information[(b * n + j) * size + a * n]);
      }
    });
    return result;
  }

 private:
  // The information has a symmetric block for each pair of logits.
  template <class Visit>
  void for_each_block(const Visit& visit) {
    for (Size b = 0, next = 0; b < rows_.n_logits; ++b) {
      for (Size a = 0; a <= b; ++a) visit(a, b, blocks_[next++]);
    }
  }

  void add_information(const double* weights) {
    std::vector<double> covariances(x_.rows());
    for_each_block([&](Size a, Size b, Matrix& block) {
      const double same = a == b ? 1.0 : 0.0;
      for (Size i = 0; i < x_.rows(); ++i) {
        covariances[i] = weights[i] * chances_[i][a] * (same - chances_[i][b]);
      }
      add_gram(x_, covariances.data(), block);
    });
  }

  const ClassRows& rows_;
  double value_ = 0.0;
  Matrix gradient_;
  std::vector<Matrix> blocks_;
  Matrix coefficients_, x_, chances_, errors_;
};

}  // namespace

Likelihood logistic_likelihood(const ClassRows& rows, const double* coefficients, const Job& job) {
  Sums sums(rows, coefficients);
  for (Size first = 0; first < rows.n_rows; first += kChunk) {
    job.checkpoint();
    sums.add_rows(first, std::min(kChunk, rows.n_rows - first));
  }
  return sums.likelihood();
}

}  // namespace foretide::linear
