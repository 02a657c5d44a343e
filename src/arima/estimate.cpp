#include "arima/estimate.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace foretide::arima {
namespace {

using Gradient = Likelihood::Gradient;

// In deviance. The first is enough to rank starts and orders.
constexpr double kRoughTolerance = 1e-3;
constexpr double kFinalTolerance = 1e-8;

Estimate climb(Likelihood& likelihood, const Orders& orders, const Vector& start, double tolerance,
               double deviance_to_beat) {
  if (likelihood.sample().is_exact()) {
    return {orders, {Vector(start.size(), 0.0), -HUGE_VAL, 0, true}};
  }
  MinimiseOptions options;
  options.tolerance = tolerance;
  options.longest_step = 0.7;
  options.value_to_beat = deviance_to_beat;
  likelihood.reshape(orders, tolerance > kFinalTolerance ? Gradient::kRough : Gradient::kPrecise);
  Estimate estimate{orders, minimise(likelihood, start, options)};
  if (std::isnan(estimate.minimum.value)) estimate.minimum.value = HUGE_VAL;
  return estimate;
}

// White noise, but for the leading partial autocorrelations of some factors. The same ones in an AR
// and an MA factor cancel, and put the climb near peaks where the two almost share a root.
Vector start_at(const Orders& orders, std::initializer_list<Factor> factors,
                std::initializer_list<double> partials) {
  Vector start(orders.n_coefficients(), 0.0);
  for (const Factor factor : factors) {
    std::size_t position = orders.first(factor);
    for (const double partial : partials) start[position++] = std::asin(partial);
  }
  return start;
}

std::vector<Vector> starts(const Orders& orders) {
  const auto [p, q, seasonal_p, seasonal_q] = orders.of;
  std::vector<Vector> all{Vector(orders.n_coefficients(), 0.0)};
  for (const double root : {0.9, -0.9}) {
    if (p > 0 && q > 0) all.push_back(start_at(orders, {kAr, kMa}, {root}));
    if (p == 0 && q > 0) all.push_back(start_at(orders, {kMa}, {root}));
    if (seasonal_p > 0 && seasonal_q > 0) {
      all.push_back(start_at(orders, {kSeasonalAr, kSeasonalMa}, {root}));
    }
  }
  if (p > 1 && q > 1) {
    for (const double cosine : {0.85, 0.35, -0.35, -0.85}) {
      all.push_back(start_at(orders, {kAr, kMa}, {cosine, -0.85}));
    }
  }
  return all;
}

}  // namespace

Estimate estimate_from(Likelihood& likelihood, const Orders& orders, const Estimate& nearby,
                       double deviance_to_beat) {
  // The gradient vanishes on the unit circle, so a climb that began there could never leave it.
  constexpr double kInside = 0.99;
  Vector start(orders.n_coefficients(), 0.0);
  for (const Factor factor : kFactors) {
    for (std::size_t k = 0; k < std::min(orders.of[factor], nearby.orders.of[factor]); ++k) {
      const double partial = std::sin(nearby.minimum.x[nearby.orders.first(factor) + k]);
      const double bound = is_moving_average(factor) ? kInside : 0.9999;
      start[orders.first(factor) + k] = std::asin(std::clamp(partial, -bound, bound));
    }
  }
  return climb(likelihood, orders, start, kRoughTolerance, deviance_to_beat);
}

Estimate estimate_afresh(Likelihood& likelihood, const Orders& orders) {
  Estimate best{orders, {Vector(orders.n_coefficients(), 0.0)}};
  for (const Vector& start : starts(orders)) {
    Estimate next = climb(likelihood, orders, start, kRoughTolerance / 10.0, HUGE_VAL);
    // A tie goes to the earlier start, so that rounding error does not pick among equal peaks.
    if (next.minimum.value < best.minimum.value - kRoughTolerance) best = std::move(next);
  }
  return best;
}

Estimate polish(Likelihood& likelihood, const Estimate& rough) {
  return climb(likelihood, rough.orders, rough.minimum.x, kFinalTolerance, HUGE_VAL);
}

}  // namespace foretide::arima
