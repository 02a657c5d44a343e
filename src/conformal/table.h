// The bounds of CV+ and the jackknife+.
#pragma once

#include <cstddef>
#include <vector>

#include "numeric/linalg.h"
#include "parallel/runner.h"

namespace foretide::conformal {

// The models that were each fitted without some of the training rows. Their predictions for a new
// row are `loadings` times its features or, where `loadings` is empty, the features themselves.
struct HeldOut {
  arma::mat loadings;
  std::vector<std::size_t> model;  // for each training row, the one that did not see it
  arma::vec scores;                // for each training row, under that model
};

// For each row of `features`, the conformal quantile `p` of prediction + score over the training
// rows.
arma::vec plus_bounds(const arma::mat& features, const HeldOut& held_out, double p,
                      const Runner& runner);

}  // namespace foretide::conformal
