// Turns series into their standardised one-step errors under ARIMA models. Each vector lane has its
// own series and its own coefficients, so one pass serves the outcome and all its regressors, or
// one series under the nudged coefficients of a whole gradient.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "arima/kalman.h"
#include "arima/orders.h"
#include "arima/process.h"
#include "numeric/simd.h"
#include "parallel/runner.h"

namespace foretide::arima {

inline std::size_t lane_count() { return simd::vector_bytes() / sizeof(double); }

// What each step of a series is to the likelihood. A series without gaps is differenced first, and
// then every step counts.
struct Schedule {
  enum class Step : std::uint8_t { kCounts, kMissing, kReveals };

  // `y` is NaN in the gaps.
  Schedule(const Vector& y, const Differencing& differencing);

  bool has_gaps() const { return !steps.empty(); }

  // A column of the series as the whitener wants it.
  Vector prepare(const Vector& column) const;

  Differencing differencing;
  std::size_t length = 0;    // of a prepared column
  std::size_t n_errors = 0;  // steps that count
  std::vector<Step> steps;
  std::vector<Vector> revealed;  // for each step that reveals
};

// Step by step, either a value for each lane or one that all lanes share.
struct LaneInput {
  const double* values;
  bool shared;
};

struct LaneSums {
  std::array<double, simd::kWidestBytes / sizeof(double)> squares;
  std::array<double, simd::kWidestBytes / sizeof(double)> log_determinant;
};

class Whitener {
 public:
  Whitener(const Schedule& schedule, const Job& job);

  void reshape(const Orders& orders);

  // `coefficients` and `errors` have lane_count() values for each. `errors` may be null.
  LaneSums run(const double* coefficients, const LaneInput& input, double* errors);

 private:
  template <std::size_t Bytes>
  class Pass;

  const Schedule& schedule_;
  const Job& job_;
  Vector differencing_;
  Kalman kalman_;
  LaneArray state_;
  LaneArray backward_;
};

// The cross-products of the first `products.size()` columns. `blocks` holds lane_count() columns at
// a time, each block row by row.
void cross_products(const double* blocks, std::size_t n_rows, SmallMatrix& products);

}  // namespace foretide::arima
