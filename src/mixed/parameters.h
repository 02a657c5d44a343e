// From unconstrained parameters to covariances, all relative to one profiled variance. The engine
// differentiates these small maps numerically, so a new prior or process needs only its map.
#pragma once

#include <vector>

#include "mixed/problem.h"
#include "numeric/small_matrix.h"

namespace foretide::mixed {

// The parameters of each term in turn (of each level, if separate), then those of the state.
struct Parameters {
  explicit Parameters(const Problem& problem);

  Vector start;
  // Roughly the deviance's second derivative in each.
  Vector curvature;
  // Those that make a variance zero when they are.
  std::vector<Size> scales;
  // Where each penalised term's begin, and lastly the state's.
  std::vector<Size> first;
};

Size count_parameters(const Term& term);

// The lower Cholesky factor of a level's covariance. A spherical prior gives a single number.
Matrix prior_root(const Term& term, const double* parameters);

struct Autoregression {
  Vector coefficients;
  // At lags 0 to order - 1.
  Vector autocovariances;
  double innovation_variance;
};

// Over some steps, state <- transition state + a shock with this covariance.
struct Move {
  Matrix transition;
  Matrix covariance;
};

Move chain(const Move& first, const Move& second);

class Dynamics {
 public:
  Dynamics(const State& state, const double* parameters);

  // An infinite gap leads to the distribution in which a group starts.
  Move over(double gap) const;

  double noise() const { return noise_; }
  const std::vector<Autoregression>& processes() const { return processes_; }

 private:
  std::vector<Autoregression> processes_;
  double noise_;
  Move step_;
  Matrix initial_;
};

}  // namespace foretide::mixed
