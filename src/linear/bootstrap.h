// The residual bootstrap of a least-squares fit.
#pragma once

#include <cstdint>

#include "numeric/linalg.h"
#include "parallel/runner.h"

namespace foretide::linear {

// How the coefficients change when the errors are drawn afresh from `residuals`, with a column for
// each of `times`. Column i of `influence` is their change for a unit error in row i.
arma::mat resample(const arma::mat& influence, const arma::vec& residuals, arma::uword times,
                   std::uint32_t seed, const Runner& runner);

// For each row of `x`, quantiles of its error over the resamples: `noise` less the change in its
// prediction. `changes` has a row for each resample.
arma::mat error_quantiles(const arma::mat& x, const arma::mat& changes, const arma::vec& noise,
                          const arma::vec& probs, const Runner& runner);

}  // namespace foretide::linear
