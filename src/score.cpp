#include "bindings.h"
#include "score/groups.h"
#include "score/isotonic.h"
#include "score/sweep.h"

using namespace foretide;
using Rcpp::Named;

namespace {

// Each group takes memory, whether or not it has rows.
constexpr double kMostEmptyGroups = 5e7;

// `weights` is empty if there are none.
score::Groups as_groups(R_xlen_t n_rows, const Rcpp::IntegerVector& group, int n_groups,
                        const Rcpp::NumericVector& weights) {
  require(group.size() == n_rows && (weights.size() == 0 || weights.size() == n_rows),
          "lengths of the values, groups and weights");
  return {static_cast<std::size_t>(n_rows),
          as_count(n_groups, "number of groups", 0, n_rows + kMostEmptyGroups), group.begin(),
          weights.size() > 0 ? weights.begin() : nullptr};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> mean_by_group(
    const Rcpp::NumericVector& values, const Rcpp::IntegerVector& group, int n_groups,
    const Rcpp::NumericVector& weights = Rcpp::NumericVector::create()) {
  return score::means(as_groups(values.size(), group, n_groups, weights), values.begin());
}

// [[Rcpp::export(rng = false)]]
std::vector<double> max_by_group(const Rcpp::NumericVector& values,
                                 const Rcpp::IntegerVector& group, int n_groups) {
  return score::maxima(as_groups(values.size(), group, n_groups, {}), values.begin(), NA_REAL);
}

// Gives the counts at every threshold or, with `areas_only`, just the areas under their curves.
// [[Rcpp::export(rng = false)]]
Rcpp::List sweep_by_group(const Rcpp::NumericVector& scores, const Rcpp::IntegerVector& classes,
                          int event, const Rcpp::IntegerVector& group, int n_groups,
                          const Rcpp::NumericVector& weights, bool areas_only) {
  require(classes.size() == scores.size(), "lengths of the scores and classes");
  const score::Ranking ranking{as_groups(scores.size(), group, n_groups, weights), scores.begin(),
                               classes.begin(), event};
  if (areas_only) {
    const score::Areas areas = score::areas(ranking);
    return Rcpp::List::create(Named("roc_auc") = areas.roc_auc,
                              Named("average_precision") = areas.average_precision);
  }
  const score::Sweep sweep = score::sweep(ranking);
  return Rcpp::List::create(Named("group") = sweep.group, Named("threshold") = sweep.threshold,
                            Named("tp") = sweep.hits, Named("fp") = sweep.false_alarms);
}

// [[Rcpp::export(rng = false)]]
std::vector<int> rising_blocks(const std::vector<double>& values,
                               const std::vector<double>& weights) {
  return score::rising_blocks(values, weights);
}
