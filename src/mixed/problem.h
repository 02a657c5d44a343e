// What the engine is asked to fit: y = sum of terms + latent state + noise. Arrays are borrowed.
// Codes count from 1, as in R. docs/mixed-models.md derives the method.
#pragma once

#include <numeric>
#include <vector>

#include "numeric/dense.h"

namespace foretide::mixed {

// The prior covariance of one level's coefficients. In the order of `priors` in
// R/model-mixed-terms.R.
enum class Prior { kFlat, kSpherical, kUnstructured, kAutoregressive };

// A block of `width` coefficients for each level. A row touches one block at most.
struct Term {
  Prior prior = Prior::kFlat;
  Size width = 1;
  Size n_levels = 1;
  // Whether each level has a variance of its own.
  bool separate = false;
  // The size of a coefficient, over the noise's, that the data can just detect.
  double unit = 1.0;
  // Each row's level; below 1 for none. Null if all rows share one.
  const int* level = nullptr;
  // Column-major, n_values x width. A row takes the values that `index` names or, without one, its
  // own or the only ones.
  const double* values = nullptr;
  Size n_values = 1;
  const int* index = nullptr;

  bool touches(Size row) const { return level == nullptr || level[row] > 0; }
  Size level_of(Size row) const { return level == nullptr ? 0 : level[row] - 1; }
  const double* values_of(Size row) const {
    return values + (index != nullptr ? index[row] - 1 : n_values == 1 ? 0 : row);
  }
};

// Independent autoregressions, stacked into one state vector that each group has a copy of.
struct State {
  std::vector<Size> orders;
  Size n_groups = 0;
  const int* group = nullptr;
  const double* step = nullptr;
  // The usual number of steps between observations.
  double usual_gap = 1.0;
  // Column-major, with a column for each process: how much of it a row sees. Null for all of it.
  const double* loadings = nullptr;
  // Whether it will only be taken out once, by System::hold_state(), which needs less memory.
  bool held = false;

  Size dimension() const { return std::accumulate(orders.begin(), orders.end(), Size{0}); }
  bool present() const { return !orders.empty(); }
};

struct Problem {
  Size n_rows = 0;
  // The penalised terms, then the fixed effects, then the outcome as a flat term of one column.
  std::vector<Term> terms;
  State state;
  // The precision of each row's noise. A row of weight zero tells nothing about the coefficients.
  const double* weights = nullptr;
  bool restricted = true;

  Size n_penalised() const { return terms.size() - 2; }
  Size n_fixed() const { return terms[n_penalised()].width; }
};

}  // namespace foretide::mixed
