#include "arima/arima.h"

#include "arima/sample.h"
#include "series_bindings.h"

using namespace foretide;
using namespace foretide::arima;

namespace {

constexpr std::array<const char*, 4> kOrderNames{"p", "q", "P", "Q"};

// `max_arima_period`, and the differences in `arima_limits`, in R/model-arima.R.
constexpr int kLongestPeriod = 400;
constexpr int kMostDifferences = 3;

std::size_t as_order(int order, int most = kLongestPeriod) {
  return as_count(order, "ARIMA order", 0, most);
}

std::size_t as_period(int period) { return as_count(period, "period", 1, kLongestPeriod); }

Settings as_settings(const Rcpp::List& settings) {
  const Rcpp::IntegerVector least = settings["least"];
  const Rcpp::IntegerVector most = settings["most"];
  const auto range = [&](const char* name, int limit = kLongestPeriod) {
    return Range{as_order(least[name], most[name]), as_order(most[name], limit)};
  };
  Settings result;
  for (const Factor factor : kFactors) result.orders[factor] = range(kOrderNames[factor]);
  result.differences = range("d", kMostDifferences);
  result.seasonal_differences = range("D", kMostDifferences);
  result.period = as_period(settings["period"]);
  result.intercept = settings["intercept"];
  result.stepwise = settings["stepwise"];
  if (!Rf_isNull(settings["drift"])) result.drift = Rcpp::as<bool>(settings["drift"]);
  return result;
}

// A matrix with a row for each fit, padded with NA.
template <class Field>
Rcpp::NumericMatrix collect_rows(const std::vector<Fit>& fits, Field field, std::size_t n_columns) {
  Rcpp::NumericMatrix rows(static_cast<int>(fits.size()), static_cast<int>(n_columns));
  rows.fill(NA_REAL);
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const Vector& values = fits[i].*field;
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (!std::isnan(values[j])) rows(i, j) = values[j];
    }
  }
  return rows;
}

Vector leading(const Rcpp::NumericMatrix& rows, std::size_t i, std::size_t count) {
  require(static_cast<int>(i) < rows.nrow() && static_cast<int>(count) <= rows.ncol(), "estimates");
  Vector values(count);
  for (std::size_t j = 0; j < count; ++j) values[j] = rows(i, j);
  return values;
}

std::vector<Model> as_models(const Rcpp::List& fits, std::size_t n_regressors) {
  const Rcpp::IntegerVector period = fits["period"], d = fits["d"], seasonal_d = fits["D"];
  const Rcpp::NumericVector sigma = fits["sigma"];
  const Rcpp::NumericMatrix arma = fits["arma"], regression = fits["regression"];
  std::vector<Model> models(sigma.size());
  for (const Factor factor : kFactors) {
    const Rcpp::IntegerVector order = fits[kOrderNames[factor]];
    for (std::size_t i = 0; i < models.size(); ++i)
      models[i].orders.of[factor] = as_order(order.at(i));
  }
  for (std::size_t i = 0; i < models.size(); ++i) {
    Model& model = models[i];
    model.orders.period = as_period(period.at(i));
    model.differencing = {as_order(d.at(i), kMostDifferences),
                          as_order(seasonal_d.at(i), kMostDifferences), model.orders.period};
    require(
        model.differencing.degree() + model.orders.ar_degree() + model.orders.ma_degree() <= 10000,
        "size of the ARIMA state");
    model.arma = leading(arma, i, model.orders.n_coefficients());
    model.regression = leading(regression, i, kFirstRegressor + n_regressors);
    model.sigma = sigma[i];
  }
  return models;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List arima_fit(const Rcpp::List& rows, const Rcpp::IntegerVector& chosen,
                     const Rcpp::List& settings, const Rcpp::List& runtime) {
  const std::vector<Series> series = as_series(rows, chosen);
  const Settings wanted = as_settings(settings);
  std::vector<Fit> fits(series.size());
  as_runner(runtime).for_each(
      fits.size(), [&](std::size_t i, const Job& job) { fits[i] = fit(series[i], wanted, job); });

  const std::size_t n_columns = kFirstRegressor + Rf_ncols(rows["x"]);
  Rcpp::LogicalMatrix aliased(static_cast<int>(fits.size()), static_cast<int>(n_columns));
  std::size_t n_arma = 0;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    for (const std::size_t column : fits[i].aliased) aliased(i, column) = TRUE;
    n_arma = std::max(n_arma, fits[i].arma.size());
  }
  const auto integers = [&](const auto& field) {
    return collect<Rcpp::IntegerVector>(fits, field);
  };
  const auto doubles = [&](const auto& field) { return collect<Rcpp::NumericVector>(fits, field); };
  Rcpp::List table;
  for (const Factor factor : kFactors) {
    table[kOrderNames[factor]] = integers([&](const Fit& fit) { return fit.orders.of[factor]; });
  }
  table["d"] = integers([](const Fit& fit) { return fit.differencing.ordinary; });
  table["D"] = integers([](const Fit& fit) { return fit.differencing.seasonal; });
  table["period"] = integers([](const Fit& fit) { return fit.orders.period; });
  table["status"] = integers([](const Fit& fit) { return static_cast<int>(fit.status); });
  table["arma"] = collect_rows(fits, &Fit::arma, n_arma);
  table["arma_se"] = collect_rows(fits, &Fit::arma_errors, n_arma);
  table["regression"] = collect_rows(fits, &Fit::regression, n_columns);
  table["regression_se"] = collect_rows(fits, &Fit::regression_errors, n_columns);
  table["aliased"] = aliased;
  table["sigma"] = doubles(&Fit::sigma);
  table["logLik"] = doubles(&Fit::log_likelihood);
  table["nobs"] = integers(&Fit::n_errors);
  table["ljung_box"] = doubles([](const Fit& fit) { return fit.ljung_box.statistic; });
  table["ljung_box_lags"] = integers([](const Fit& fit) { return fit.ljung_box.n_lags; });
  table["converged"] = collect<Rcpp::LogicalVector>(fits, &Fit::converged);
  return table;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List arima_predict(const Rcpp::List& fits, const Rcpp::List& past, const Rcpp::List& target,
                         const Rcpp::Nullable<Rcpp::NumericMatrix>& shocks,
                         const Rcpp::List& runtime) {
  require(Rf_ncols(target["x"]) == Rf_ncols(past["x"]), "number of regressors");
  const std::vector<Model> models = as_models(fits, Rf_ncols(past["x"]));
  const auto make = [&](std::size_t i) { return make_forecaster(models.at(i)); };
  return predict_series(fits["series"], make, past, target, shocks, runtime);
}
