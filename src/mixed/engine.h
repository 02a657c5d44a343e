// What the engine offers: estimates of the variances and, given those, effects and predictions.
#pragma once

#include <cstdint>
#include <vector>

#include "mixed/system.h"
#include "numeric/quasi_newton.h"

namespace foretide::mixed {

// Each evaluation of the likelihood is a unit of progress. Elsewhere, each answer is.
Minimum estimate(System& system, const Problem& problem, Job& job);

// By term, with each level's coefficients together. Variances are relative to System::variance().
struct Effects {
  std::vector<Vector> means;
  // Each level's covariance matrix, given the fixed effects.
  std::vector<Vector> variances;
  // Each coefficient's share in the effective degrees of freedom.
  std::vector<Vector> degrees;
  Matrix fixed_covariance;
};

Effects effects(const System& system, const Problem& problem);

struct Request {
  // Weights of the rows that the state may learn from.
  const double* observed;
  // Each row's place in the answer, from 1; 0 if it is not wanted.
  const int* place;
  Size n_wanted;
  // Whether a row's state is known from earlier steps only.
  bool one_step;
};

// For each wanted row: the mean without noise, and its variance relative to System::variance().
void predict(const System& system, const Problem& problem, const Request& request, Job& job,
             double* means, double* variances);

// Joint draws of the error of those means, on the same scale. `shocks`, which drive the state at
// the wanted rows, and `paths` are column-major, n_wanted x n_paths.
void simulate(const System& system, const Problem& problem, const Request& request, Job& job,
              const double* shocks, Size n_paths, std::uint64_t seed, double* paths);

// Pairs of rows, counted from 1.
struct Windows {
  // Weights of the rows that the state may learn from.
  const double* observed;
  const int* origins;
  const int* targets;
  Size n;
};

// As predict(), for each target with the state as it was known at its origin's step.
void roll(const System& system, const Problem& problem, const Dynamics& dynamics,
          const Windows& windows, Job& job, double* means, double* variances);

}  // namespace foretide::mixed
