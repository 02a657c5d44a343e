#include "ets/ets.h"

#include "series_bindings.h"

using namespace foretide;
using namespace foretide::ets;

namespace {

template <class Enum>
Enum as_choice(int code) {
  require(code >= 0 && code <= 2, "ETS form");
  return static_cast<Enum>(code);
}

// The limit is `max_smoothing_period` in R/model-ets.R.
void require_period(int period) { require(period >= 1 && period <= 10000, "period"); }

std::vector<Form> as_forms(const Rcpp::List& table) {
  const Rcpp::IntegerVector error = table["error"], trend = table["trend"],
                            season = table["season"];
  std::vector<Form> forms;
  for (R_xlen_t i = 0; i < error.size(); ++i) {
    forms.push_back(
        {as_choice<Kind>(error[i]), as_choice<Trend>(trend.at(i)), as_choice<Kind>(season.at(i))});
  }
  return forms;
}

const std::vector<std::pair<const char*, double Model::*>> kNumbers{
    {"alpha", &Model::alpha}, {"beta", &Model::beta},   {"gamma", &Model::gamma},
    {"phi", &Model::phi},     {"level", &Model::level}, {"slope", &Model::slope},
    {"sigma", &Model::sigma}};

std::vector<Model> as_models(const Rcpp::List& fits) {
  const std::vector<Form> forms = as_forms(fits);
  const Rcpp::List seasons = fits["seasons"];
  std::vector<Model> models(forms.size());
  for (std::size_t i = 0; i < models.size(); ++i) {
    models[i].form = forms[i];
    models[i].seasons = Rcpp::as<Vector>(seasons.at(i));
    require(!models[i].seasons.empty(), "ETS seasons");
  }
  for (const auto& [name, field] : kNumbers) {
    const Rcpp::NumericVector column = fits[name];
    for (std::size_t i = 0; i < models.size(); ++i) models[i].*field = column.at(i);
  }
  return models;
}

Rcpp::List fit_each(const Rcpp::List& rows, const Rcpp::IntegerVector& chosen,
                    const Rcpp::List& runtime,
                    const std::function<Fit(const Series&, const Job&)>& fit_one) {
  const std::vector<Series> series = as_series(rows, chosen);
  std::vector<Fit> fits(series.size());
  as_runner(runtime).for_each(
      fits.size(), [&](std::size_t i, const Job& job) { fits[i] = fit_one(series[i], job); });

  const auto integers = [&](const auto& field) {
    return collect<Rcpp::IntegerVector>(
        fits, [&](const Fit& fit) { return static_cast<int>(std::invoke(field, fit)); });
  };
  Rcpp::List table;
  table["status"] = integers(&Fit::status);
  table["error"] = integers([](const Fit& fit) { return fit.form.error; });
  table["trend"] = integers([](const Fit& fit) { return fit.form.trend; });
  table["season"] = integers([](const Fit& fit) { return fit.form.season; });
  for (const auto& [name, field] : kNumbers)
    table[name] = collect<Rcpp::NumericVector>(fits, field);
  table["seasons"] = collect<Rcpp::List>(fits, &Fit::seasons);
  table["logLik"] = collect<Rcpp::NumericVector>(fits, &Fit::log_likelihood);
  table["df"] = integers(&Fit::n_parameters);
  table["nobs"] = integers(&Fit::n_observations);
  return table;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List ets_fit(const Rcpp::List& rows, const Rcpp::IntegerVector& chosen,
                   const Rcpp::List& forms, int period, const Rcpp::List& runtime) {
  require_period(period);
  const std::vector<Form> wanted = as_forms(forms);
  return fit_each(rows, chosen, runtime, [&](const Series& series, const Job& job) {
    return fit(series, wanted, period, job);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::List theta_fit(const Rcpp::List& rows, const Rcpp::IntegerVector& chosen, int season,
                     bool test_season, int period, const Rcpp::List& runtime) {
  require_period(period);
  const Kind kind = as_choice<Kind>(season);
  return fit_each(rows, chosen, runtime, [&](const Series& series, const Job& job) {
    return fit_theta(series, kind, test_season, period, job);
  });
}

// [[Rcpp::export(rng = false)]]
Rcpp::List ets_predict(const Rcpp::List& fits, const Rcpp::List& past, const Rcpp::List& target,
                       const Rcpp::Nullable<Rcpp::NumericMatrix>& shocks,
                       const Rcpp::List& runtime) {
  const std::vector<Model> models = as_models(fits);
  const auto make = [&](std::size_t i) { return make_forecaster(models.at(i)); };
  return predict_series(fits["series"], make, past, target, shocks, runtime);
}
