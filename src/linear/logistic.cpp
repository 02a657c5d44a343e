#include "linear/logistic.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/simd.h"

namespace foretide::linear {
namespace {

// Rows are taken a tile at a time, so that every product of two columns is read from the cache.
constexpr std::size_t kTileRows = 256;
constexpr std::size_t kColumnsAtOnce = 4;

struct alignas(simd::kWidestBytes) Column : std::array<double, kTileRows> {};

// Adds to `sums` the products of `a` with each of the first `n` columns. It may read, but does not
// use, the few that follow them.
void add_products(const Column& a, const Column* columns, std::size_t n, double* sums) {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    using V = simd::Vec<double, width()>;
    constexpr std::size_t kLanes = width() / sizeof(double);
    for (std::size_t first = 0; first < n; first += kColumnsAtOnce) {
      V partial[kColumnsAtOnce] = {};  // NOLINT(*-avoid-c-arrays): std::array drops V's attributes
      for (std::size_t row = 0; row < kTileRows; row += kLanes) {
        const V left = *reinterpret_cast<const V*>(&a[row]);
#pragma GCC unroll 4
        for (std::size_t j = 0; j < kColumnsAtOnce; ++j) {
          partial[j] += left * *reinterpret_cast<const V*>(&columns[first + j][row]);
        }
      }
      for (std::size_t j = 0; j < std::min(kColumnsAtOnce, n - first); ++j) {
        double sum = 0.0;
        for (std::size_t lane = 0; lane < kLanes; ++lane) sum += partial[j][lane];
        sums[first + j] += sum;
      }
    }
  });
}

class Tile {
 public:
  explicit Tile(const ClassRows& rows)
      : rows_(rows), x_(rows.n_terms + kColumnsAtOnce), chances_(rows.n_logits) {}

  // Rows past the end of the data are given no weight.
  void load(std::size_t first) {
    first_ = first;
    size_ = std::min(kTileRows, rows_.n_rows - first);
    for (std::size_t j = 0; j < rows_.n_terms; ++j) {
      std::copy_n(rows_.x + j * rows_.n_rows + first, size_, x_[j].begin());
    }
    weights_.fill(0.0);
    std::copy_n(rows_.weights + first, size_, weights_.begin());
  }

  // Finds each class's probability, and returns the log-likelihood.
  double predict(const double* coefficients) {
    for (Column& logits : chances_) {
      Column sums{};
      std::copy_n(rows_.offsets + first_, size_, sums.begin());
      for (std::size_t j = 0; j < rows_.n_terms; ++j) {
        const double coefficient = *coefficients++;
        for (std::size_t row = 0; row < kTileRows; ++row) sums[row] += coefficient * x_[j][row];
      }
      logits = sums;
    }
    double total = 0.0;
    for (std::size_t row = 0; row < size_; ++row) total += weights_[row] * normalise(row);
    return total;
  }

  void add_gradient(std::size_t logit, Likelihood& result) const {
    Column errors{};
    for (std::size_t row = 0; row < size_; ++row) {
      const double happened = class_of(row) == logit + 1 ? 1.0 : 0.0;
      errors[row] = weights_[row] * (happened - chances_[logit][row]);
    }
    add_products(errors, x_.data(), rows_.n_terms, &result.gradient[logit * rows_.n_terms]);
  }

  // The block of the information for two logits, where `a` is at most `b`.
  void add_information(std::size_t a, std::size_t b, Likelihood& result) const {
    const std::size_t n = rows_.n_terms;
    const double same = a == b ? 1.0 : 0.0;
    Column covariance{};
    for (std::size_t row = 0; row < size_; ++row) {
      covariance[row] = weights_[row] * chances_[a][row] * (same - chances_[b][row]);
    }
    Column weighted{};
    for (std::size_t j = 0; j < n; ++j) {
      for (std::size_t row = 0; row < kTileRows; ++row)
        weighted[row] = covariance[row] * x_[j][row];
      double* sums = &result.information[(b * n + j) * result.gradient.size() + a * n];
      add_products(weighted, x_.data(), a == b ? j + 1 : n, sums);
    }
  }

 private:
  std::size_t class_of(std::size_t row) const { return rows_.classes[first_ + row]; }

  // Turns a row's logits into probabilities, and returns the log of its own class's.
  double normalise(std::size_t row) {
    const double own = class_of(row) == 0 ? 0.0 : chances_.at(class_of(row) - 1)[row];
    double top = 0.0;
    for (const Column& logits : chances_) top = std::max(top, logits[row]);
    const auto odds = [top](double logit) { return logit == top ? 1.0 : std::exp(logit - top); };
    double total = odds(0.0);
    for (Column& logits : chances_) total += logits[row] = odds(logits[row]);
    for (Column& chances : chances_) chances[row] /= total;
    return own - top - std::log(total);
  }

  const ClassRows& rows_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  std::vector<Column> x_;
  std::vector<Column> chances_;
  Column weights_{};
};

}  // namespace

Likelihood logistic_likelihood(const ClassRows& rows, const double* coefficients, const Job& job) {
  const std::size_t size = rows.n_terms * rows.n_logits;
  Likelihood result{0.0, std::vector<double>(size), std::vector<double>(size * size)};
  Tile tile(rows);
  for (std::size_t first = 0; first < rows.n_rows; first += kTileRows) {
    job.checkpoint();
    tile.load(first);
    result.value += tile.predict(coefficients);
    for (std::size_t b = 0; b < rows.n_logits; ++b) {
      tile.add_gradient(b, result);
      for (std::size_t a = 0; a <= b; ++a) tile.add_information(a, b, result);
    }
  }
  return result;
}

}  // namespace foretide::linear
