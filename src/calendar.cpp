#include "calendar/calendar.h"

#include "mixed_bindings.h"
#include "series_bindings.h"

using namespace foretide;
using calendar::Fit;
using Rcpp::Named;

namespace {

// Views of a list from calendar_design() in R/calendar-design.R, which must outlive them.
class Panel {
 public:
  explicit Panel(const Rcpp::List& from)
      : n_rows(Rf_xlength(from["step"])),
        settings{Rcpp::as<double>(from["trend_memory"]), Rcpp::as<double>(from["trend_sd"]),
                 Rcpp::as<Size>(from["patience"]), static_cast<Size>(Rf_nrows(from["drifts"])),
                 Rcpp::as<Size>(from["n_kinds"])},
        ends_(Rcpp::as<std::vector<Size>>(from["ends"])),
        all_{n_rows,
             doubles(from["step"], n_rows),
             doubles(from["y"], n_rows),
             codes(from["kind"], n_rows, 1, settings.n_kinds),
             doubles(from["drifts"], n_rows * settings.n_drifts),
             {}} {
    for (const SEXP term : Rcpp::List(from["terms"])) all_.terms.push_back(as_term(term, n_rows));
    ends_.insert(ends_.begin(), 0);
    require(std::is_sorted(ends_.begin(), ends_.end()) && ends_.back() == n_rows, "series bounds");
  }

  // Series are numbered from 1.
  Size first(Size series) const { return ends_.at(series - 1); }
  const std::vector<mixed::Term>& terms() const { return all_.terms; }

  calendar::Rows rows(Size series) const {
    const Size skip = first(series);
    calendar::Rows rows{ends_.at(series) - skip,
                        all_.step + skip,
                        all_.y + skip,
                        all_.kind + skip,
                        all_.drifts + skip * settings.n_drifts,
                        all_.terms};
    for (mixed::Term& term : rows.terms) {
      if (term.level != nullptr) term.level += skip;
      if (term.index != nullptr) term.index += skip;
      if (term.index == nullptr && term.n_values > 1) term.values += skip;
    }
    return rows;
  }

  const Size n_rows;
  const calendar::Settings settings;

 private:
  std::vector<Size> ends_;
  calendar::Rows all_;
};

struct Stored {
  Size series;
  Fit fit;
};

// `table` has the columns that calendar_fit() returns, and `series`.
std::vector<Stored> as_fits(const Rcpp::List& table, const Panel& panel) {
  const auto series = Rcpp::as<std::vector<Size>>(table["series"]);
  std::vector<Stored> fits(series.size());
  // Without the return type, this would give a proxy into a list that is already gone.
  const auto cell = [&](const char* name, Size i) -> SEXP { return Rcpp::List(table[name]).at(i); };
  const auto number = [&](const char* name, Size i) {
    return doubles(table[name], fits.size())[i];
  };
  for (Size i = 0; i < fits.size(); ++i) {
    Fit& fit = fits[i].fit;
    fits[i].series = series[i];
    fit.scale = {number("multiplicative", i) != 0.0, number("shift", i), number("floor", i),
                 number("centre", i), number("spread", i)};
    fit.effects = Rcpp::as<std::vector<Vector>>(cell("effects", i));
    fit.state = Rcpp::as<Vector>(cell("state", i));
    fit.noises = Rcpp::as<Vector>(cell("noises", i));
    fit.variance = number("variance", i);
    fit.degrees = number("df", i);
    fit.n_observed = static_cast<Size>(number("nobs", i));
    const auto suits = [](const Vector& effects, const mixed::Term& term) {
      return effects.empty() || effects.size() == term.width * term.n_levels;
    };
    require(std::equal(fit.effects.begin(), fit.effects.end(), panel.terms().begin(),
                       panel.terms().end(), suits) &&
                fit.noises.size() == panel.settings.n_kinds &&
                fit.state.size() == 2 * (calendar::kFirstDrift + panel.settings.n_drifts) + 1,
            "calendar model");
  }
  return fits;
}

template <class Work>
void for_each_fit(const Rcpp::List& table, const Panel& panel, const Rcpp::List& runtime,
                  const Work& work) {
  const std::vector<Stored> fits = as_fits(table, panel);
  as_runner(runtime).for_each(
      fits.size(), [&](Size i, const Job& job) { work(fits[i].series, fits[i].fit, job); });
}

}  // namespace

// `fixed` has, for each of `series`, the columns of the last term to estimate, from 0.
// [[Rcpp::export(rng = false)]]
Rcpp::List calendar_fit(const Rcpp::List& design, const std::vector<int>& series,
                        const Rcpp::List& fixed, int form, const Rcpp::List& runtime) {
  const Panel panel(design);
  const auto spans = Rcpp::as<Vector>(design["spans"]);
  const auto columns = Rcpp::as<std::vector<std::vector<Size>>>(fixed);
  require(spans.size() + 1 == panel.terms().size() && columns.size() == series.size(), "design");
  std::vector<Fit> fits(series.size());
  as_runner(runtime).for_each(fits.size(), [&](Size i, const Job& job) {
    fits[i] = calendar::fit(panel.rows(series[i]), panel.settings, calendar::Form(form), spans,
                            columns[i], job);
  });
  Rcpp::List table;
  const auto add = [&](const char* name, const std::function<double(const Fit&)>& field) {
    table.push_back(collect<Rcpp::NumericVector>(fits, field), name);
  };
  add("status", &Fit::status);
  add("multiplicative", [](const Fit& fit) { return fit.scale.multiplicative; });
  add("shift", [](const Fit& fit) { return fit.scale.shift; });
  add("floor", [](const Fit& fit) { return fit.scale.floor; });
  add("centre", [](const Fit& fit) { return fit.scale.centre; });
  add("spread", [](const Fit& fit) { return fit.scale.spread; });
  add("variance", &Fit::variance);
  add("sigma", &Fit::sigma);
  add("df", &Fit::degrees);
  add("nobs", &Fit::n_observed);
  add("outliers", &Fit::n_outliers);
  add("changepoints", &Fit::n_changepoints);
  table.push_back(collect<Rcpp::List>(fits, &Fit::effects), "effects");
  table.push_back(collect<Rcpp::List>(fits, &Fit::standard_errors), "std.error");
  table.push_back(collect<Rcpp::List>(fits, &Fit::state), "state");
  table.push_back(collect<Rcpp::List>(fits, &Fit::noises), "noises");
  return table;
}

// `windows` has the `ends` of each series' forecasts, and for each its `row` within the series in
// `target`, from 0, and its `origin`.
// [[Rcpp::export(rng = false)]]
Rcpp::List calendar_predict(const Rcpp::List& fits, const Rcpp::List& past_design,
                            const Rcpp::List& target_design, const Rcpp::List& windows,
                            const Rcpp::List& runtime) {
  const Panel past(past_design), target(target_design);
  auto ends = Rcpp::as<std::vector<Size>>(windows["ends"]);
  ends.insert(ends.begin(), 0);
  const Size n = ends.back();
  const int* rows = codes(windows["row"], n, 0, target.n_rows);
  const double* origins = doubles(windows["origin"], n);
  Rcpp::NumericVector median(n, NA_REAL), sd(n, NA_REAL);
  double* medians = median.begin();
  double* sds = sd.begin();
  for_each_fit(fits, target, runtime, [&](Size series, const Fit& fit, const Job& job) {
    const Size first = ends.at(series - 1);
    const calendar::Windows own{ends.at(series) - first, rows + first, origins + first};
    if (own.size == 0) return;
    calendar::predict(past.rows(series), target.rows(series), past.settings, fit, own, job,
                      medians + first, sds + first);
  });
  return Rcpp::List::create(Named("mean") = median, Named("sd") = sd);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix calendar_simulate(const Rcpp::List& fits, const Rcpp::List& past_design,
                                      const Rcpp::List& target_design,
                                      const Rcpp::NumericMatrix& shocks,
                                      const Rcpp::List& runtime) {
  const Panel past(past_design), target(target_design);
  const Size n_paths = shocks.ncol();
  const double* draws = doubles(shocks, target.n_rows * n_paths);
  Rcpp::NumericMatrix result(shocks.nrow(), shocks.ncol());
  result.fill(NA_REAL);
  double* paths = result.begin();
  for_each_fit(fits, target, runtime, [&](Size series, const Fit& fit, const Job& job) {
    const Size first = target.first(series);
    calendar::simulate(past.rows(series), target.rows(series), past.settings, fit, job,
                       draws + first, target.n_rows, n_paths, paths + first);
  });
  return result;
}

// A column for each process of the state, then one for each term, on the model's scale.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix calendar_parts(const Rcpp::List& fits, const Rcpp::List& design,
                                   const Rcpp::List& runtime) {
  const Panel panel(design);
  const Size n = panel.n_rows;
  const Size n_processes = calendar::kFirstDrift + panel.settings.n_drifts;
  Rcpp::NumericMatrix result(static_cast<int>(n),
                             static_cast<int>(n_processes + panel.terms().size()));
  double* parts = result.begin();
  for_each_fit(fits, panel, runtime, [&](Size series, const Fit& fit, const Job& job) {
    const calendar::Rows rows = panel.rows(series);
    double* own = parts + panel.first(series);
    calendar::smooth(rows, panel.settings, fit, job, n, own);
    for (Size k = 0; k < rows.terms.size(); ++k) {
      calendar::add_effects(rows.terms[k], fit.effects[k], rows.size, own + (n_processes + k) * n);
    }
  });
  return result;
}
