#include "bindings.h"
#include "neighbours/vote.h"

using namespace foretide;

namespace {

neighbours::Points as_points(const Rcpp::NumericMatrix& x) {
  return {x.begin(), static_cast<std::size_t>(x.nrow()), static_cast<std::size_t>(x.ncol())};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix neighbour_means(const Rcpp::List& engine, const Rcpp::NumericMatrix& values,
                                    const Rcpp::NumericMatrix& queries,
                                    const Rcpp::IntegerVector& skips, const Rcpp::List& runtime) {
  const Rcpp::NumericMatrix points = engine["points"];
  const Rcpp::NumericVector weights = engine["weights"];
  const neighbours::Voters voters{as_points(points), as_points(values),     weights.begin(),
                                  engine["power"],   count_in(engine, "k"), engine["falloff"]};
  require(points.size() > 0 && points.ncol() == queries.ncol() && skips.size() == queries.nrow() &&
              values.nrow() == points.nrow() && weights.size() == points.nrow(),
          "shape of the neighbours");
  require(voters.power >= 1.0 && !has_nan(points), "distances");
  require(std::all_of(skips.begin(), skips.end(), [](int skip) { return skip >= 0; }), "skips");
  Rcpp::NumericMatrix means(queries.nrow(), values.ncol());
  neighbours::vote(voters, as_points(queries), skips.begin(), means.begin(), as_runner(runtime));
  return means;
}
