// Unconstrained minimisation by BFGS, for smooth functions of a few well-scaled parameters.
#pragma once

#include <cstddef>
#include <limits>

#include "numeric/small_matrix.h"

namespace foretide {

class Objective {
 public:
  virtual ~Objective() = default;

  // Not finite where the function is undefined.
  virtual double value(const Vector& x) = 0;

  // At the point last given to value(). `curvature`, unless null, gets a positive semi-definite
  // stand-in for the Hessian, such as Gauss-Newton's or an expected information.
  virtual void differentiate(Vector& gradient, SmallMatrix* curvature) = 0;
};

struct MinimiseOptions {
  double tolerance = 1e-8;     // on the fall in value that is still expected
  double longest_step = 1.0;   // in any one parameter
  double refresh_above = 1.0;  // after a larger fall, the objective's curvature is taken afresh
  std::size_t max_iterations = 300;
  // Give up early when the value clearly will not fall below this.
  double value_to_beat = std::numeric_limits<double>::infinity();
};

struct Minimum {
  Vector x;
  double value = std::numeric_limits<double>::infinity();
  std::size_t iterations = 0;
  bool converged = false;
};

Minimum minimise(Objective& objective, const Vector& start, const MinimiseOptions& options = {});

}  // namespace foretide
