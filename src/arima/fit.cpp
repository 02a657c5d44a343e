#include <algorithm>
#include <cmath>
#include <deque>

#include "arima/arima.h"
#include "arima/differencing.h"
#include "arima/inference.h"
#include "arima/search.h"
#include "series/decompose.h"

namespace foretide::arima {
namespace {

// Gaps make a likelihood O(r^2) a step, not O(r). This is that work, or zero without gaps.
double work_with_gaps(const Grid& grid, const Orders& orders, const Differencing& differencing) {
  const double state = std::max(orders.ar_degree() + differencing.degree(), orders.ma_degree() + 1);
  return grid.n_observed < grid.y.size() ? state * state * grid.y.size() : 0.0;
}

// Where gaps would make a search slow, orders and starting values are found on a filled-in copy,
// and only the final climb is on the series itself. The more there is to fill, the less the copy
// is trusted.
bool explores_on_filled_copy(const Grid& grid, const Settings& settings,
                             const Differencing& differencing) {
  Orders largest{{}, settings.period};
  for (const Factor factor : kFactors) largest.of[factor] = settings.orders[factor].most;
  const bool is_nearly_whole = grid.n_observed > 0.95 * grid.y.size();
  return work_with_gaps(grid, largest, differencing) > (is_nearly_whole ? 5e5 : 2e7);
}

Grid filled(Grid grid, std::size_t period) {
  grid.y = fill_gaps(grid.y, period);
  for (std::size_t j = 0; j < grid.columns.size(); ++j) {
    grid.columns[j] = fill_gaps(grid.columns[j], j < kFirstRegressor ? 1 : period);
  }
  return grid;
}

// Drift is a choice only where it is a constant in the differenced series.
std::vector<bool> drift_options(const Settings& settings, const Differencing& differencing) {
  if (settings.drift) return {*settings.drift};
  if (settings.intercept && differencing.count() == 1) return {false, true};
  return {false};
}

Vector by_column(const Vector& kept_values, const Sample& sample, std::size_t n_columns) {
  Vector values(n_columns, kMissing);
  for (std::size_t j = 0; j < kept_values.size(); ++j) values[sample.kept()[j]] = kept_values[j];
  return values;
}

Fit summarise(Likelihood& likelihood, const Estimate& estimate, std::size_t n_columns,
              bool thorough) {
  const Sample& sample = likelihood.sample();
  Fit fit;
  fit.orders = estimate.orders;
  fit.differencing = sample.schedule().differencing;
  fit.aliased = sample.aliased();
  fit.n_errors = sample.n_errors();
  fit.converged = estimate.minimum.converged;
  to_coefficients(fit.orders, estimate.minimum.x, fit.arma);

  Vector weights(sample.n_regressors(), 0.0);
  StandardErrors errors{Vector(fit.arma.size(), kMissing), weights};
  if (sample.is_exact()) {
    fit.sigma = 0.0;
    fit.log_likelihood = HUGE_VAL;
  } else {
    const double deviance = likelihood.value(estimate.minimum.x);
    if (!std::isfinite(deviance)) return fit;
    weights = likelihood.weights();
    const std::size_t freedom = fit.n_errors - fit.arma.size() - weights.size();
    fit.sigma = sample.scale() * std::sqrt(likelihood.squares() / freedom);
    fit.log_likelihood = -deviance / 2.0 - fit.n_errors * std::log(sample.scale());
    fit.ljung_box = ljung_box(likelihood.standardised_errors(), sample.schedule(), fit.orders);
    errors = standard_errors(likelihood, fit.orders, fit.arma, thorough);
  }
  fit.regression = by_column(sample.coefficients(weights), sample, n_columns);
  fit.regression_errors = by_column(errors.regression, sample, n_columns);
  fit.arma_errors = errors.arma;
  fit.status = Status::kOk;
  return fit;
}

Fit too_short() {
  Fit fit;
  fit.status = Status::kTooShort;
  return fit;
}

}  // namespace

Fit fit(const Series& series, const Settings& settings, const Job& job) {
  const Grid grid(series);
  // Fewer leave no AICc for a model with a mean, and one without would forecast zero.
  if (grid.n_observed < 4) return too_short();
  const Differencing differencing = choose_differencing(grid, settings, job);
  const bool intercept = settings.intercept && differencing.count() == 0;
  const std::vector<bool> drifts = drift_options(settings, differencing);

  std::optional<Grid> copy;
  if (explores_on_filled_copy(grid, settings, differencing)) copy = filled(grid, settings.period);
  std::deque<Sample> samples;
  std::vector<Likelihood> variants;
  for (const bool drift : drifts) {
    samples.emplace_back(copy ? *copy : grid, differencing, intercept, drift, job);
    // A drift that nobody asked for must not push out a regressor that already gives the trend.
    if (samples.back().aliased().size() > samples.front().aliased().size()) break;
    variants.emplace_back(samples.back(), job);
  }
  std::optional<Choice> choice = choose_orders(variants, settings);
  if (!choice) return too_short();

  if (copy) {
    samples.emplace_back(grid, differencing, intercept, drifts[choice->variant], job);
    if (!can_support(samples.back(), choice->estimate.orders)) return too_short();
    variants.emplace_back(samples.back(), job);
    choice->estimate = estimate_from(variants.back(), choice->estimate.orders, choice->estimate);
  }
  Likelihood& likelihood = copy ? variants.back() : variants[choice->variant];
  // The last 0.001 of likelihood, and the observed information, would take most of a long fit.
  const bool thorough = work_with_gaps(grid, choice->estimate.orders, differencing) < 3e7;
  if (thorough) {
    const Estimate polished = polish(likelihood, choice->estimate);
    // A chosen model must not run on to the edge that its search kept it from.
    const auto is_fixed = [](const Range& range) { return range.is_fixed(); };
    if (polished.minimum.converged || is_well_inside(polished) ||
        std::all_of(settings.orders.begin(), settings.orders.end(), is_fixed)) {
      choice->estimate = polished;
    }
  }
  return summarise(likelihood, choice->estimate, grid.columns.size(), thorough);
}

}  // namespace foretide::arima
