#include "bindings.h"
#include "linear/bootstrap.h"

using namespace foretide;

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix linear_resample(const Rcpp::NumericMatrix& influence,
                                    const Rcpp::NumericVector& residuals, int times, int seed,
                                    const Rcpp::List& runtime) {
  require(times > 0, "number of resamples");
  return to_r(linear::resample(view(influence), view(residuals), times, seed, as_runner(runtime)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix linear_error_quantiles(const Rcpp::NumericMatrix& x,
                                           const Rcpp::NumericMatrix& changes,
                                           const Rcpp::NumericVector& noise,
                                           const Rcpp::NumericVector& probs,
                                           const Rcpp::List& runtime) {
  require(noise.size() > 0, "number of resamples");
  for (const double p : probs) require(p >= 0.0 && p < 1.0, "probability");
  return to_r(linear::error_quantiles(view(x), view(changes), view(noise), view(probs),
                                      as_runner(runtime)));
}
