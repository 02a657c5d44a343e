// The negative log-likelihood of one form, with sigma profiled out.
#pragma once

#include <cstddef>

#include "ets/ets.h"
#include "ets/start.h"
#include "numeric/quasi_newton.h"

namespace foretide::ets {

// The optimiser sees an angle for each weight, whose sine spans the weight's range, so a bound is
// reached in a few steps. Then come the moves of the initial states from those of `start`.
class Likelihood final : public Objective {
 public:
  Likelihood(const Sample& sample, const Model& start, const Job& job);

  // The point that stands for `start`.
  Vector origin() const;
  double value(const Vector& x) override;
  void differentiate(Vector& gradient, SmallMatrix* curvature) override;

  // At the point last given to value().
  const Model& model() const { return model_; }

 private:
  // The states' derivatives have a column for each of these, and then for each free season.
  enum Column : std::uint8_t { kAlpha, kBeta, kGamma, kPhi, kLevel, kSlope, kFirstSeason };

  class Tangents;

  void move_to(const Vector& x);
  void accumulate(Vector& gradient, SmallMatrix* information) const;
  void to_angles(Vector& gradient, SmallMatrix* information) const;

  const Sample& sample_;
  const Job& job_;
  Model start_, model_;
  double season_unit_;
  std::size_t n_free_seasons_;
  std::vector<std::size_t> free_;  // the columns that the form estimates
  Vector point_;                   // by column
  double squares_ = kMissing;
};

// The fit of a model as it stands, but for sigma. `n_parameters` counts sigma too.
Fit assess(const Sample& sample, const Model& model, std::size_t n_parameters);

std::size_t count_parameters(Form form, std::size_t period);

// Maximises the likelihood from `start`.
Fit estimate(const Sample& sample, const Model& start, const Job& job);

}  // namespace foretide::ets
