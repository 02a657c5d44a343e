#include <algorithm>
#include <limits>

#include "conformal/quantile.h"
#include "conformal/series.h"
#include "conformal/table.h"
#include "linalg_bindings.h"

using namespace foretide;

namespace {

// Each series keeps a factor for each point of its season. This allows a day of milliseconds.
constexpr int kLongestPeriod = 100'000'000;

// Ages are divided by a half-life, and by a fraction of it.
void require_half_life(double half_life) {
  require(half_life >= std::numeric_limits<double>::min(), "half-life");
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List conformal_scale(const Rcpp::NumericVector& errors, int period, bool by_day,
                           const Rcpp::IntegerVector& series, const Rcpp::IntegerVector& horizon,
                           bool with_scores) {
  require(period >= 1 && period <= kLongestPeriod && series.size() == horizon.size(),
          "scaling settings");
  std::vector<conformal::Target> targets;
  for (R_xlen_t i = 0; i < series.size(); ++i) {
    targets.push_back(
        {static_cast<std::size_t>(series[i]) - 1, static_cast<std::size_t>(horizon[i])});
  }
  Rcpp::NumericVector scores(Rcpp::no_init(with_scores ? errors.size() : 0));
  if (with_scores) scores.attr("dim") = errors.attr("dim");
  arma::cube output = with_scores ? view_cube(scores) : arma::cube();
  const conformal::Sizes sizes =
      conformal::scale_errors(view_cube(errors), period, by_day, targets, output);
  const Rcpp::NumericMatrix season(static_cast<int>(sizes.lasting.size()), period,
                                   sizes.season.begin());
  return Rcpp::List::create(Rcpp::Named("scores") = scores, Rcpp::Named("size") = sizes.coming,
                            Rcpp::Named("lasting") = sizes.lasting, Rcpp::Named("season") = season);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix conformal_thresholds(const Rcpp::NumericVector& scores, int side,
                                         const Rcpp::NumericVector& probs, int method,
                                         double half_life, double rate, const Rcpp::List& runtime) {
  require(side >= 0 && side <= 2 && method >= 0 && method <= 3 && probs.size() > 0, "method");
  require_half_life(half_life);
  for (const double p : probs) require(p >= 0.0 && p <= 1.0, "probability");
  return to_r(conformal::thresholds(view_cube(scores), conformal::Side(side), view(probs),
                                    {conformal::Method(method), half_life, rate},
                                    as_runner(runtime)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix conformal_shapes(const Rcpp::NumericVector& scores, double half_life) {
  require_half_life(half_life);
  return to_r(conformal::shapes(view_cube(scores), half_life));
}

// [[Rcpp::export(rng = false)]]
double conformal_order_statistic(const Rcpp::NumericVector& scores, double p) {
  require(!has_nan(scores), "scores");
  std::vector<double> values(scores.begin(), scores.end());
  return conformal::order_statistic(values, p);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector conformal_plus(const Rcpp::NumericMatrix& features,
                                   const Rcpp::NumericMatrix& loadings,
                                   const Rcpp::IntegerVector& model,
                                   const Rcpp::NumericVector& scores, double p,
                                   const Rcpp::List& runtime) {
  const int n_models = loadings.size() > 0 ? loadings.nrow() : features.ncol();
  require(model.size() == scores.size() && !has_nan(scores), "scores");
  const conformal::HeldOut held_out{view(loadings), from_zero(model, n_models), view(scores)};
  if (loadings.size() > 0) {
    // A model that no score belongs to may have no coefficients.
    const auto is_known = [&](std::size_t row) { return held_out.loadings.row(row).is_finite(); };
    require(loadings.ncol() == features.ncol() &&
                std::all_of(held_out.model.begin(), held_out.model.end(), is_known),
            "loadings");
  }
  return to_r(conformal::plus_bounds(view(features), held_out, p, as_runner(runtime)));
}
