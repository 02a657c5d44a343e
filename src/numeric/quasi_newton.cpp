#include "numeric/quasi_newton.h"

#include <algorithm>
#include <cmath>

namespace foretide {
namespace {

double longest(const Vector& x) {
  double most = 0.0;
  for (const double element : x) most = std::max(most, std::abs(element));
  return most;
}

// The Newton step, turned towards steepest descent (Levenberg) until it is short enough. Merely
// shortening it would let one flat direction hold back all the others.
bool bounded_step(const SmallMatrix& hessian, const Vector& gradient, double limit, Vector& step) {
  SmallMatrix damped;
  double damping = 0.0;
  for (int attempt = 0; attempt < 40; ++attempt) {
    damped = hessian;
    for (std::size_t i = 0; i < step.size(); ++i) {
      damped(i, i) += damping;
      step[i] = -gradient[i];
    }
    if (damped.factor()) {
      damped.solve_lower(step);
      damped.solve_upper(step);
      if (longest(step) <= limit) return true;
    }
    damping = std::max(8.0 * damping, 1e-12 + 0.02 * longest(gradient) / limit);
  }
  return false;
}

// Powell's damping keeps the matrix positive definite where the function is not convex.
void update_hessian(SmallMatrix& hessian, const Vector& step, Vector& gradient_change) {
  const std::size_t n = step.size();
  Vector expected(n, 0.0);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) expected[i] += hessian(i, j) * step[j];
  }
  const double expected_bend = dot(step, expected);
  double bend = dot(step, gradient_change);
  if (!(expected_bend > 0.0)) return;
  if (bend < 0.2 * expected_bend) {
    const double share = 0.8 * expected_bend / (expected_bend - bend);
    for (std::size_t i = 0; i < n; ++i) {
      gradient_change[i] = share * gradient_change[i] + (1.0 - share) * expected[i];
    }
    bend = 0.2 * expected_bend;
  }
  for (std::size_t i = 0; i < n; ++i) {
    const double gained = gradient_change[i] / bend;
    const double lost = expected[i] / expected_bend;
    for (std::size_t j = 0; j < n; ++j) {
      hessian(i, j) += gained * gradient_change[j] - lost * expected[j];
    }
  }
}

// Shortens `step` until the value falls enough (Armijo), and moves `at` there.
bool line_search(Objective& objective, Minimum& at, Vector& step, double slope) {
  Vector trial(step.size());
  for (int attempt = 0; attempt < 12; ++attempt) {
    for (std::size_t i = 0; i < step.size(); ++i) trial[i] = at.x[i] + step[i];
    const double value = objective.value(trial);
    if (std::isfinite(value) && value <= at.value + 1e-4 * slope) {
      at.x = trial;
      at.value = value;
      return true;
    }
    const double parabola_minimum = -slope / (2.0 * (value - at.value - slope));
    const double shrink = std::isfinite(value) ? std::clamp(parabola_minimum, 0.1, 0.5) : 0.25;
    for (double& element : step) element *= shrink;
    slope *= shrink;
  }
  return false;
}

}  // namespace

Minimum minimise(Objective& objective, const Vector& start, const MinimiseOptions& options) {
  // How far short the quadratic model's forecast of the remaining fall is allowed to be.
  constexpr double kPatience = 10.0;
  const std::size_t n = start.size();
  Minimum at{start, objective.value(start), 0, n == 0};
  if (n == 0 || !std::isfinite(at.value)) return at;

  Vector gradient(n), previous_gradient(n), step(n);
  SmallMatrix hessian(n);
  objective.differentiate(gradient, &hessian);
  double last_fall = 0.0;
  for (; at.iterations < options.max_iterations; ++at.iterations) {
    if (!bounded_step(hessian, gradient, options.longest_step, step)) break;
    const double slope = dot(gradient, step);
    const double remaining = std::max(-slope / 2.0, last_fall / kPatience);
    const bool hopeless =
        at.iterations >= 2 && at.value - kPatience * (last_fall - slope) > options.value_to_beat;
    at.converged = remaining < options.tolerance;
    if (at.converged || hopeless) break;

    const double before = at.value;
    if (!line_search(objective, at, step, slope)) {
      // Rounding error in the gradient is all that is left.
      at.converged = -slope < 1e-2;
      break;
    }
    last_fall = before - at.value;
    gradient.swap(previous_gradient);
    // Far from the minimum, the curvature changes faster than updates can follow it.
    const bool is_far = last_fall > options.refresh_above;
    objective.differentiate(gradient, is_far ? &hessian : nullptr);
    if (is_far) continue;
    for (std::size_t i = 0; i < n; ++i) previous_gradient[i] = gradient[i] - previous_gradient[i];
    update_hessian(hessian, step, previous_gradient);
  }
  return at;
}

}  // namespace foretide
