// The penalised least-squares system at given variances: its deviance, its gradient, and the
// posterior of the coefficients. Coefficients are scaled to unit prior variance throughout.
#pragma once

#include <vector>

#include "mixed/filter.h"

namespace foretide::mixed {

class System {
 public:
  System(const Problem& problem, const Job& job);

  // Factorises the system. Returns -2 log-likelihood, or infinity where that fails.
  double evaluate(const Vector& parameters);

  // Takes the state out once, at these parameters. Later evaluations ignore the state's, and cost
  // nothing for each row.
  void hold_state(const Vector& parameters);

  // The rest describe the last evaluation.
  Vector gradient();
  double variance() const { return variance_; }
  const Motion& motion() const { return motion_; }

  // R^-1 W R^-T for the core, where W is 1 for penalised columns and as given for the rest. With 1
  // and 0 it is the posterior covariance over variance(); with 0 and 0, given the fixed effects.
  Matrix core_inverse(double fixed, double outcome) const;
  Matrix group_inverse(Size group, const Matrix& core) const;

  // Solutions for columns of normal draws, or of zeros for the mean. The outcome's row is
  // `outcome`.
  Matrix core_solution(Matrix draws, double outcome) const;
  Matrix group_solution(Size group, const Matrix& core, Matrix draws) const;

  // Multiplies the rows by the priors' roots, back to the coefficients' own scale.
  void unscale_rows(const std::vector<Block>& blocks, Matrix& x) const;
  void unscale(const std::vector<Block>& blocks, Matrix& x) const;

  const Layout& layout() const { return layout_; }
  const Parameters& parameters() const { return parameters_; }

 private:
  void gather_cross_products();
  void set_parameters(const Vector& parameters);
  const Matrix& root_of(const Block& block) const;
  Size first_parameter(const Block& block) const;
  void scale(const std::vector<Block>& blocks, Size filled_rows, Matrix& gram) const;
  double filter_group(const Group& group, bool for_gradient);
  double filter_cross_products(const Group& group, Matrix& gram);
  void add_shortfalls(const std::vector<Block>& blocks, Size columns, const Matrix& inverse,
                      std::vector<Matrix>& shortfalls) const;
  void add_state_gradient(const Motion& slopes, Vector& gradient) const;

  const Problem& problem_;
  const Job& job_;
  Layout layout_;
  Parameters parameters_;
  Design design_;
  Filter filter_;
  double degrees_ = 0.0;
  double log_weights_ = 0.0;
  bool filters_;
  // Without a state to filter these are formed once: the core's, and the rows of each group's own
  // columns.
  Matrix core_gram_;
  std::vector<Matrix> own_grams_;

  Vector at_;
  // Each prior's root, at the place of its first parameter.
  std::vector<Matrix> roots_;
  Motion motion_;
  Matrix core_factor_;
  std::vector<Matrix> own_factors_;
  Matrix errors_;
  double variance_ = 0.0;
};

}  // namespace foretide::mixed
