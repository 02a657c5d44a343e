#include "lags/features.h"
#include "series_bindings.h"

using namespace foretide;

// `past_rows` and `target_rows` are as from series_rows(), and each target has an `origin`. `level`
// has a value for every series. `settings` is from direct_seasons(), with the `horizon`.
// [[Rcpp::export(rng = false)]]
Rcpp::List lag_features(const Rcpp::List& past_rows, const Rcpp::List& target_rows,
                        const Rcpp::IntegerVector& chosen, const Rcpp::NumericVector& level,
                        const Rcpp::List& settings, const Rcpp::List& runtime) {
  const std::vector<Series> past = as_series(past_rows, chosen);
  const std::vector<Series> targets = view_series(target_rows, chosen);
  const std::vector<std::size_t> series = from_zero(chosen, level.size());
  const Rcpp::NumericVector origins = target_rows["origin"];
  const std::vector<std::size_t> periods = as_counts(settings["periods"], "periods");
  const lags::Settings shape{{periods.begin(), periods.end()},
                             static_cast<std::int64_t>(count_in(settings, "year", 0)),
                             settings["horizon"]};
  require(!periods.empty() && *std::min_element(periods.begin(), periods.end()) > 0, "periods");
  require(origins.size() == Rf_xlength(target_rows["step"]), "number of origins");
  for (std::size_t i = 0; i < past.size(); ++i) {
    const std::vector<std::size_t> rows = past[i].observed_rows();
    const auto is_before = [&](std::size_t a, std::size_t b) {
      return past[i].step(a) < past[i].step(b);
    };
    require(std::is_sorted(rows.begin(), rows.end(), is_before), "order of the steps");
    require_within_reach(past[i], targets[i].steps, targets[i].size);
    require_within_reach(past[i], origins.begin() + targets[i].first_row, targets[i].size);
  }

  const auto n_rows = static_cast<int>(origins.size());
  Rcpp::NumericVector base(n_rows, NA_REAL);
  Rcpp::NumericMatrix x(n_rows, static_cast<int>(shape.n_features()));
  const lags::Output out{static_cast<std::size_t>(n_rows), base.begin(), x.begin()};
  as_runner(runtime).for_each(past.size(), [&, levels = level.begin(), from = origins.begin()](
                                               std::size_t i, const Job& job) {
    lags::features(past[i], levels[series[i]], targets[i], from, shape, job, out);
  });
  return Rcpp::List::create(Rcpp::Named("x") = x, Rcpp::Named("base") = base);
}
