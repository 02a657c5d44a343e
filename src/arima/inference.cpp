#include "arima/inference.h"

#include <algorithm>
#include <cmath>

namespace foretide::arima {
namespace {

struct Curvature {
  SmallMatrix information;            // of the ARMA coefficients, with the regression profiled out
  std::vector<Vector> weight_slopes;  // of the best weights in each coefficient
};

// Central differences of the gradient. The step shrinks where it would leave the stationary region.
Curvature differentiate_twice(Likelihood& likelihood, const Orders& orders, const Vector& arma) {
  const std::size_t n = arma.size();
  likelihood.reshape(orders, Likelihood::Gradient::kPrecise, Likelihood::Scale::kCoefficients);
  const auto moved = [&](std::size_t j, double step) {
    Vector point = arma;
    point[j] += step;
    return point;
  };
  const auto is_stationary = [&](const Vector& point) {
    return roots_outside(orders, point, kAr, 1.0) && roots_outside(orders, point, kSeasonalAr, 1.0);
  };
  Curvature curvature{SmallMatrix(n), {}};
  Vector gradient(n);
  for (std::size_t j = 0; j < n; ++j) {
    double step = 2e-4;
    while (step > 1e-6 &&
           !(is_stationary(moved(j, 8 * step)) && is_stationary(moved(j, -8 * step)))) {
      step /= 4.0;
    }
    Vector slope(likelihood.weights().size(), 0.0);
    for (const double signed_step : {step, -step}) {
      likelihood.value(moved(j, signed_step));
      likelihood.differentiate(gradient, nullptr);
      // Half the deviance's Hessian, averaged with its transpose.
      for (std::size_t i = 0; i < n; ++i) {
        curvature.information(i, j) += gradient[i] / (8.0 * signed_step);
        curvature.information(j, i) += gradient[i] / (8.0 * signed_step);
      }
      for (std::size_t i = 0; i < slope.size(); ++i) {
        slope[i] += likelihood.weights()[i] / (2.0 * signed_step);
      }
    }
    curvature.weight_slopes.push_back(std::move(slope));
  }
  return curvature;
}

// Gauss-Newton's information has the same limit as the observed one, and takes a single pass. The
// regression is then asymptotically independent of the ARMA coefficients.
Curvature approximate_curvature(Likelihood& likelihood, const Vector& arma) {
  const std::size_t n = arma.size();
  Curvature curvature{SmallMatrix(n), {n, Vector(likelihood.weights().size(), 0.0)}};
  if (n == 0) return curvature;
  Vector gradient(n);
  likelihood.differentiate(gradient, &curvature.information);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) curvature.information(i, j) /= 2.0;
  }
  return curvature;
}

// With L L' a precision matrix, the columns of L'^-1 are independent sources of error.
Vector error_source(const SmallMatrix& factor, std::size_t size, std::size_t j, double scale) {
  Vector source(size, 0.0);
  source[j] = scale;
  factor.solve_upper(source);
  return source;
}

void add_in_quadrature(Vector& errors, const Vector& source) {
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = std::hypot(errors[i], source[i]);
}

}  // namespace

StandardErrors standard_errors(Likelihood& likelihood, const Orders& orders, const Vector& arma,
                               bool thorough) {
  const Sample& sample = likelihood.sample();
  const std::size_t k = sample.n_regressors();
  StandardErrors errors{Vector(arma.size(), 0.0), Vector(k, 0.0)};
  likelihood.reshape(orders, Likelihood::Gradient::kRough, Likelihood::Scale::kCoefficients);

  likelihood.value(arma);
  const double sigma = std::sqrt(likelihood.squares() / sample.n_errors());
  for (std::size_t j = 0; j < k; ++j) {
    const Vector source = error_source(likelihood.factor(), k, j, sigma);
    add_in_quadrature(errors.regression, sample.coefficient_change(source));
  }

  Curvature curvature = approximate_curvature(likelihood, arma);
  bool is_regular = curvature.information.factor();
  if (thorough) {
    Curvature observed = differentiate_twice(likelihood, orders, arma);
    if (observed.information.factor()) {
      curvature = std::move(observed);
      is_regular = true;
    }
  }
  if (!is_regular) {
    errors.arma.assign(arma.size(), kMissing);
    return errors;
  }
  for (std::size_t j = 0; j < arma.size(); ++j) {
    const Vector source = error_source(curvature.information, arma.size(), j, 1.0);
    add_in_quadrature(errors.arma, source);
    Vector weight_change(k, 0.0);
    for (std::size_t i = 0; i < arma.size(); ++i) {
      for (std::size_t w = 0; w < k; ++w)
        weight_change[w] += curvature.weight_slopes[i][w] * source[i];
    }
    add_in_quadrature(errors.regression, sample.coefficient_change(weight_change));
  }
  return errors;
}

LjungBox ljung_box(const Vector& errors, const Schedule& schedule, const Orders& orders) {
  const std::size_t n = errors.size();
  const std::size_t usual = std::min(std::max<std::size_t>(2 * orders.period, 10), n / 5);
  LjungBox test{0.0, std::max(usual, orders.n_coefficients() + 3)};

  const double mean = std::accumulate(errors.begin(), errors.end(), 0.0) / n;
  Vector centred(schedule.length, 0.0), present(schedule.length, 0.0);
  for (std::size_t t = 0, next = 0; t < schedule.length; ++t) {
    if (schedule.has_gaps() && schedule.steps[t] != Schedule::Step::kCounts) continue;
    centred[t] = errors[next++] - mean;
    present[t] = 1.0;
  }
  const double squares = dot(centred, centred);
  for (std::size_t lag = 1; lag <= test.n_lags; ++lag) {
    double products = 0.0;
    double pairs = 0.0;
    for (std::size_t t = lag; t < centred.size(); ++t) {
      products += centred[t] * centred[t - lag];
      pairs += present[t] * present[t - lag];
    }
    if (pairs > 0.0) test.statistic += n * (n + 2.0) * std::pow(products / squares, 2) / pairs;
  }
  return test;
}

}  // namespace foretide::arima
