// The choice of ARMA orders and drift, by the exact AICc of every candidate.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "arima/arima.h"
#include "arima/estimate.h"

namespace foretide::arima {

struct Choice {
  std::size_t variant;  // which of the likelihoods
  Estimate estimate;
};

// Roots at the edge fit the sample's accidents and forecast badly. The seasonal moving average is
// exempt: its unit root only says that the seasonal pattern is fixed.
bool is_well_inside(const Estimate& estimate);

// Whether a sample is long enough for these orders to have an AICc.
bool can_support(const Sample& sample, const Orders& orders);

// `variants` are one series with and without drift, or just one of them. The result is empty if
// even the smallest model is too large for it.
std::optional<Choice> choose_orders(std::vector<Likelihood>& variants, const Settings& settings);

}  // namespace foretide::arima
