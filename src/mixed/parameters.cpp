#include "mixed/parameters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/normal.h"

namespace foretide::mixed {
namespace {

// Keeps an autoregression stationary in floating point.
double correlation(double parameter) { return (1.0 - 1e-9) * std::tanh(parameter); }

double square(double x) { return x * x; }

// The Durbin-Levinson recursion, from partial autocorrelations. `scale` is the standard deviation
// of what is new after the usual gap, which the data pin down whatever the correlations are.
Autoregression autoregression(double scale, const double* partials, Size order, double usual_gap) {
  Vector phi;
  Vector acf{1.0};
  double unexplained = 1.0;
  double variance = square(scale);
  for (Size k = 0; k < order; ++k) {
    const double partial = correlation(partials[k]);
    acf.push_back(std::inner_product(phi.begin(), phi.end(), acf.rbegin(), partial * unexplained));
    const Vector earlier = phi;
    for (Size j = 0; j < k; ++j) phi[j] -= partial * earlier[k - 1 - j];
    phi.push_back(partial);
    unexplained *= 1.0 - square(partial);
    variance /= 1.0 - std::pow(square(partial), k == 0 ? usual_gap : 1.0);
  }
  acf.pop_back();
  for (double& value : acf) value *= variance;
  return {phi, acf, variance * unexplained};
}

void add(Parameters& all, double start, double curvature, bool is_scale) {
  if (is_scale) all.scales.push_back(all.start.size());
  all.start.push_back(start);
  all.curvature.push_back(curvature);
}

void add_prior(Parameters& all, const Term& term) {
  const double levels = term.separate ? 1.0 : term.n_levels;
  const double start = std::asinh(0.5 / term.unit);
  if (term.prior == Prior::kUnstructured) {
    for (Size i = 0; i < term.width; ++i) {
      add(all, start, 2.0 * levels, true);
      for (Size j = 0; j < i; ++j) add(all, 0.0, 2.0 * levels, false);
    }
    return;
  }
  add(all, start, 2.0 * levels * term.width, true);
  if (term.prior == Prior::kAutoregressive) add(all, 0.5, levels * term.width, false);
}

}  // namespace

Parameters::Parameters(const Problem& problem) {
  for (Size k = 0; k < problem.n_penalised(); ++k) {
    const Term& term = problem.terms[k];
    first.push_back(start.size());
    for (Size copy = 0; copy < (term.separate ? term.n_levels : 1); ++copy) add_prior(*this, term);
  }
  first.push_back(start.size());
  const State& state = problem.state;
  const double rows = std::count_if(problem.weights, problem.weights + problem.n_rows,
                                    [](double weight) { return weight > 0.0; });
  for (Size k = 0; k < state.orders.size(); ++k) {
    add(*this, k == 0 ? kPi / 4.0 : 0.2, rows, true);
    const double memory = k == 0 ? 0.6 : 1.0 - std::pow(0.1, k);
    add(*this, std::atanh(std::pow(memory, 1.0 / state.usual_gap)), rows / 4.0, false);
    for (Size lag = 1; lag < state.orders[k]; ++lag) add(*this, 0.0, rows / 2.0, false);
  }
}

Size count_parameters(const Term& term) {
  if (term.prior == Prior::kUnstructured) return term.width * (term.width + 1) / 2;
  return term.prior == Prior::kAutoregressive ? 2 : 1;
}

// sinh() is linear at zero, so a variance can reach it, and logarithmic where the data are strong.
Matrix prior_root(const Term& term, const double* parameters) {
  const Size n = term.prior == Prior::kSpherical ? 1 : term.width;
  Matrix root(n, n);
  if (term.prior == Prior::kAutoregressive) {
    const double rho = correlation(parameters[1]);
    const double sd = term.unit * std::sinh(parameters[0]);
    for (Size i = 0; i < n; ++i) {
      for (Size j = 0; j < i; ++j) root[i][j] = rho * root[i - 1][j];
      root[i][i] = i == 0 ? sd : sd * std::sqrt(1.0 - square(rho));
    }
    return root;
  }
  for (Size i = 0; i < n; ++i) {
    const double own = *parameters++;
    root[i][i] = term.unit * std::sinh(own);
    for (Size j = 0; j < i; ++j) root[i][j] = term.unit * std::cosh(own) * *parameters++;
  }
  return root;
}

// The noise and the first process share the variance by an angle, so that either can vanish.
Dynamics::Dynamics(const State& state, const double* parameters)
    : noise_(square(std::cos(parameters[0])) + 1e-12) {
  const Size n = state.dimension();
  step_ = {Matrix(n, n), Matrix(n, n)};
  initial_.reset(n, n);
  Size at = 0;
  for (const Size order : state.orders) {
    const double scale = at == 0 ? std::sin(parameters[0]) : std::sinh(parameters[0]);
    const Autoregression& process =
        processes_.emplace_back(autoregression(scale, parameters + 1, order, state.usual_gap));
    step_.covariance[at][at] = process.innovation_variance;
    for (Size i = 0; i < order; ++i) {
      step_.transition[at][at + i] = process.coefficients[i];
      if (i > 0) step_.transition[at + i][at + i - 1] = 1.0;
      for (Size j = i; j < order; ++j) initial_[at + i][at + j] = process.autocovariances[j - i];
    }
    at += order;
    parameters += order + 1;
  }
  mirror_upper(initial_);
}

Move chain(const Move& first, const Move& second) {
  const Matrix& t = second.transition;
  return {t * first.transition, t * first.covariance * transposed(t) + second.covariance};
}

Move Dynamics::over(double gap) const {
  const Size n = initial_.rows();
  if (std::isinf(gap)) return {Matrix(n, n), initial_};
  Move total{identity(n), Matrix(n, n)};
  Move doubled = step_;
  for (auto left = static_cast<unsigned long long>(gap); left > 0; left /= 2) {
    if (left % 2 == 1) total = chain(total, doubled);
    if (left > 1) doubled = chain(doubled, doubled);
  }
  return total;
}

}  // namespace foretide::mixed
