#include "linalg_bindings.h"
#include "linear/bootstrap.h"
#include "linear/logistic.h"

using namespace foretide;

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix linear_resample(const Rcpp::NumericMatrix& influence,
                                    const Rcpp::NumericVector& residuals, int times, int seed,
                                    const Rcpp::List& runtime) {
  require(times > 0 && times <= 1e6, "number of resamples");
  require(influence.size() > 0 && influence.ncol() == residuals.size(), "shape of the influence");
  return to_r(linear::resample(view(influence), view(residuals), times, seed, as_runner(runtime)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix linear_error_quantiles(const Rcpp::NumericMatrix& x,
                                           const Rcpp::NumericMatrix& changes,
                                           const Rcpp::NumericVector& noise,
                                           const Rcpp::NumericVector& probs,
                                           const Rcpp::List& runtime) {
  require(changes.size() > 0 && changes.nrow() == noise.size() && changes.ncol() == x.ncol(),
          "shape of the resamples");
  require(!has_nan(noise) && !has_nan(changes), "resamples");
  for (const double p : probs) require(p >= 0.0 && p < 1.0, "probability");
  return to_r(linear::error_quantiles(view(x), view(changes), view(noise), view(probs),
                                      as_runner(runtime)));
}

// `rows` has `x`, `classes`, `weights` and `offsets`. `coefficients` has a column for each logit.
// [[Rcpp::export(rng = false)]]
Rcpp::List logistic_likelihood(const Rcpp::List& rows, const Rcpp::NumericMatrix& coefficients,
                               const Rcpp::List& runtime) {
  const Rcpp::NumericMatrix x = rows["x"];
  const Rcpp::IntegerVector classes = rows["classes"];
  const Rcpp::NumericVector weights = rows["weights"];
  const Rcpp::NumericVector offsets = rows["offsets"];
  require(classes.size() == x.nrow() && weights.size() == x.nrow() && offsets.size() == x.nrow() &&
              coefficients.nrow() == x.ncol(),
          "shape of the rows");
  const int n_logits = coefficients.ncol();
  const auto is_class = [n_logits](int code) { return code >= 0 && code <= n_logits; };
  require(n_logits > 0 && std::all_of(classes.begin(), classes.end(), is_class), "classes");
  const linear::ClassRows data{static_cast<std::size_t>(x.nrow()),
                               static_cast<std::size_t>(x.ncol()),
                               static_cast<std::size_t>(coefficients.ncol()),
                               x.begin(),
                               classes.begin(),
                               weights.begin(),
                               offsets.begin()};
  const double* values = coefficients.begin();
  linear::Likelihood result;
  as_runner(runtime).for_each(1, [&](std::size_t, const Job& job) {
    result = linear::logistic_likelihood(data, values, job);
  });
  const auto size = static_cast<int>(result.gradient.size());
  return Rcpp::List::create(
      Rcpp::Named("value") = result.value, Rcpp::Named("gradient") = result.gradient,
      Rcpp::Named("information") = Rcpp::NumericMatrix(size, size, result.information.begin()));
}
