// Differencing leaves a series' starting values unknown: its level, its slope, each season's level.
// This tracks which combinations of them no observation has yet revealed (the diffuse part of an
// exact Kalman filter). It depends on where the gaps are, but on no coefficient.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "arima/orders.h"

namespace foretide::arima {

class UnknownStart {
 public:
  explicit UnknownStart(const Differencing& differencing)
      : polynomial_(differencing.polynomial()),
        directions_(differencing.degree(), Vector(differencing.degree() + 1, 0.0)) {
    for (std::size_t i = 0; i < directions_.size(); ++i) directions_[i][i] = 1.0;
  }

  // Whether the value at this step depends on something still unknown.
  bool hides_value() const {
    return std::any_of(directions_.begin(), directions_.end(),
                       [](const Vector& direction) { return std::abs(direction[0]) > 1e-6; });
  }

  // Spends this step's observation on one unknown. Returns how the state of the differencing moves
  // with the observation, which has a first element of 1.
  Vector reveal() {
    const auto pivot = std::max_element(
        directions_.begin(), directions_.end(),
        [](const Vector& a, const Vector& b) { return std::abs(a[0]) < std::abs(b[0]); });
    Vector revealed = std::move(*pivot);
    directions_.erase(pivot);
    const double scale = revealed[0];
    for (double& element : revealed) element /= scale;
    for (Vector& direction : directions_) {
      const double share = direction[0];
      if (share == 0.0) continue;
      for (std::size_t i = 0; i < direction.size(); ++i) direction[i] -= share * revealed[i];
    }
    return revealed;
  }

  void next_step() {
    for (Vector& direction : directions_) {
      const double value = direction[0];
      for (std::size_t i = 1; i < direction.size(); ++i) {
        direction[i - 1] = direction[i] - polynomial_[i] * value;
      }
    }
  }

 private:
  Vector polynomial_;
  std::vector<Vector> directions_;  // each is a state of the differencing, and then a zero
};

}  // namespace foretide::arima
