#include "baseline/baseline.h"

#include "series_bindings.h"

using namespace foretide;

namespace {

std::vector<baseline::Model> as_methods(const Rcpp::DataFrame& fits) {
  const Rcpp::IntegerVector method = fits["method"];
  const Rcpp::IntegerVector period = fits["period"];
  std::vector<baseline::Model> models;
  for (R_xlen_t i = 0; i < method.size(); ++i) {
    require(method[i] >= 0 && method[i] <= 3 && period.at(i) >= 1, "baseline method");
    models.push_back({baseline::Method(method[i]), static_cast<std::size_t>(period[i])});
  }
  return models;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List baseline_fit(const Rcpp::List& rows, const Rcpp::DataFrame& wanted,
                        const Rcpp::List& runtime) {
  using baseline::Fit;
  const std::vector<Series> series = as_series(rows, wanted["series"]);
  const std::vector<baseline::Model> models = as_methods(wanted);
  std::vector<Fit> fits(series.size());
  as_runner(runtime).for_each(fits.size(), [&](std::size_t i, const Job& /*job*/) {
    // Each point of a season takes memory, and all seasons that outlast the series fit alike.
    const double period = std::min<double>(models.at(i).period, 2 * reach_of(series[i]) + 2);
    fits[i] = baseline::fit(series[i], models[i].method, static_cast<std::size_t>(period));
  });
  return Rcpp::List::create(
      Rcpp::Named("rate") = collect<Rcpp::NumericVector>(fits, &Fit::rate),
      Rcpp::Named("exposure") = collect<Rcpp::NumericVector>(fits, &Fit::exposure),
      Rcpp::Named("sigma") = collect<Rcpp::NumericVector>(fits, &Fit::sigma),
      Rcpp::Named("logLik") = collect<Rcpp::NumericVector>(fits, &Fit::log_likelihood),
      Rcpp::Named("nobs") = collect<Rcpp::IntegerVector>(fits, &Fit::n_errors));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List baseline_predict(const Rcpp::DataFrame& fits, const Rcpp::List& past,
                            const Rcpp::List& target,
                            const Rcpp::Nullable<Rcpp::NumericMatrix>& shocks,
                            const Rcpp::List& runtime) {
  std::vector<baseline::Model> models = as_methods(fits);
  const Rcpp::NumericVector rate = fits["rate"];
  const Rcpp::NumericVector exposure = fits["exposure"];
  const Rcpp::NumericVector sigma = fits["sigma"];
  // A season is kept only if the series has been through it.
  const double longest_period = 1e5 + kStepsPerRow * Rf_xlength(past["step"]);
  for (std::size_t i = 0; i < models.size(); ++i) {
    require(models[i].period <= longest_period, "period");
    models[i].rate = rate.at(i);
    models[i].exposure = exposure.at(i);
    models[i].sigma = sigma.at(i);
  }
  const auto make = [&](std::size_t i) { return baseline::make_forecaster(models.at(i)); };
  return predict_series(fits["series"], make, past, target, shocks, runtime);
}
