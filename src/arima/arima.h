// Regression with seasonal ARIMA errors, for one series: what a binding needs.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "arima/orders.h"
#include "parallel/runner.h"
#include "series/forecaster.h"

namespace foretide::arima {

// The orders allowed. A fixed order has `least` equal to `most`.
struct Range {
  std::size_t least = 0;
  std::size_t most = 0;

  bool is_fixed() const { return least == most; }
};

struct Settings {
  std::array<Range, 4> orders;  // by Factor
  Range differences;
  Range seasonal_differences;
  std::size_t period = 1;
  bool intercept = true;
  std::optional<bool> drift;  // empty to choose
  bool stepwise = true;
};

struct Model {
  Orders orders;
  Differencing differencing;
  Vector arma;
  Vector regression;  // by Column; NaN for those not in the model
  double sigma = kMissing;
};

enum class Status { kOk, kTooShort, kFailed };

struct LjungBox {
  double statistic = kMissing;
  std::size_t n_lags = 0;
};

struct Fit : Model {
  Status status = Status::kFailed;
  Vector arma_errors;        // standard errors
  Vector regression_errors;  // likewise
  std::vector<std::size_t> aliased;
  double log_likelihood = kMissing;
  std::size_t n_errors = 0;
  LjungBox ljung_box;
  bool converged = false;
};

Fit fit(const Series& series, const Settings& settings, const Job& job);

std::unique_ptr<Forecaster> make_forecaster(const Model& model);

}  // namespace foretide::arima
