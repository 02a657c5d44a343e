// One step of the state equations, which estimation and forecasting share.
#pragma once

#include <cmath>

#include "ets/ets.h"

namespace foretide::ets {

class Step {
 public:
  Step(const Model& model, double level, double slope, double season)
      : base(level + model.phi * slope),
        by_base(model.form.season == Kind::kMultiplicative ? season : 1.0),
        by_season(model.form.season == Kind::kMultiplicative ? base : 1.0),
        mean(model.form.season == Kind::kMultiplicative ? base * season : base + season),
        per_base(reciprocal(by_base)),
        per_season(reciprocal(by_season)) {}

  // A missing value is an error of zero.
  void update(const Model& model, double error, double& level, double& slope,
              double& season) const {
    level = base + model.alpha * per_base * error;
    slope = model.phi * slope + model.beta * per_base * error;
    season += model.gamma * per_season * error;
  }

  double base;                // the mean without its season
  double by_base, by_season;  // the mean's derivatives
  double mean;
  double per_base, per_season;  // turn an error into the units of each state

 private:
  // Later data may take a multiplicative model to zero, where an error says nothing of a ratio.
  static double reciprocal(double x) { return x > 0.0 ? 1.0 / x : 0.0; }
};

}  // namespace foretide::ets
