#pragma once

#include <cmath>

namespace foretide {

constexpr double kPi = 3.14159265358979323846;

// -2 log-likelihood of n normal errors with covariance sigma^2 V, at the best sigma, from
// e' V^-1 e and log |V|.
inline double profile_deviance(double squares, double log_determinant, double n) {
  return n * (std::log(2.0 * kPi * squares / n) + 1.0) + log_determinant;
}

}  // namespace foretide
