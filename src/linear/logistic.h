// The log-likelihood of a multinomial logistic regression, and its derivatives.
#pragma once

#include <cstddef>
#include <vector>

#include "parallel/runner.h"

namespace foretide::linear {

struct ClassRows {
  std::size_t n_rows;
  std::size_t n_terms;
  std::size_t n_logits;  // one fewer than the classes
  const double* x;       // column by column
  const int* classes;    // 0 is the reference class
  const double* weights;
  const double* offsets;  // added to every logit
};

// Parameters run through the terms of the first logit, then those of the next.
struct Likelihood {
  double value = 0.0;
  std::vector<double> gradient;
  std::vector<double> information;  // square; only the upper triangle is filled
};

Likelihood logistic_likelihood(const ClassRows& rows, const double* coefficients, const Job& job);

}  // namespace foretide::linear
