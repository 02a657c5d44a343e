#include <Rcpp/Lightest>

#include "score/groups.h"

// `weights` is empty if there are none.
// [[Rcpp::export(rng = false)]]
std::vector<double> mean_by_group(const Rcpp::NumericVector& values, const Rcpp::IntegerVector& group,
                                int n_groups, const Rcpp::NumericVector& weights) {
  if (values.size() != group.size() || (weights.size() > 0 && weights.size() != group.size())) {
    Rcpp::stop("lengths of the values, groups and weights");
  }
  const foretide::score::Groups groups{static_cast<std::size_t>(group.size()),
                                       static_cast<std::size_t>(n_groups), group.begin(),
                                       weights.size() > 0 ? weights.begin() : nullptr};
  return foretide::score::means(groups, values.begin());
}
