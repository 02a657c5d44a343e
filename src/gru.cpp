#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "gru/forecaster.h"
#include "neural_bindings.h"

using namespace foretide;

namespace {

// `shape` comes from gru_shape() in R/model-gru-fit.R. The limits are those of model_gru().
gru::Architecture as_architecture(const Rcpp::List& shape) {
  const neural::RegressionLoss loss{neural::RegressionLoss::Kind(count_in(shape, "loss", 0, 2)),
                                    Rcpp::as<std::vector<double>>(shape["levels"])};
  const std::size_t central = count_in(shape, "central", 1, loss.outputs()) - 1;
  return {count_in(shape, "lookback", 1, 10000),
          count_in(shape, "horizon", 1, 10000),
          count_in(shape, "hidden_units", 1, 2048),
          count_in(shape, "layers", 1, 16),
          count_in(shape, "n_series"),
          count_in(shape, "embedding", 0, 256),
          gru::AttentionKind(count_in(shape, "attention", 0, 2)),
          shape["dropout"],
          shape["teacher_forcing"],
          loss,
          central};
}

// Far beyond any standardised value that means something, and far within the range of a float.
float to_float(double x) { return static_cast<float>(std::clamp(x, -1e12, 1e12)); }

// `grid` comes from gru_grid() in R/model-gru-grid.R.
gru::Panel as_panel(const Rcpp::List& grid, const Rcpp::List& shape) {
  const Rcpp::NumericVector y = grid["y"];
  const Rcpp::NumericMatrix known = grid["known"];
  gru::Panel panel;
  panel.starts = as_counts(grid["starts"], "grid");
  panel.change_scale = Rcpp::as<std::vector<float>>(grid["change_scale"]);
  panel.n_regressors = count_in(grid, "n_regressors", 0);
  panel.n_known = known.ncol();
  panel.period = count_in(shape, "period", 0);
  const std::size_t n_series = count_in(shape, "n_series");
  require(panel.starts.size() == n_series + 1 && panel.change_scale.size() == n_series &&
              std::is_sorted(panel.starts.begin(), panel.starts.end()) && panel.starts[0] == 0 &&
              panel.starts.back() == static_cast<std::size_t>(y.size()) &&
              known.nrow() == y.size() && panel.n_regressors <= panel.n_known,
          "grid");
  panel.known.reserve(known.size());
  for (int place = 0; place < known.nrow(); ++place) {
    panel.observed.push_back(!std::isnan(y[place]));
    panel.values.push_back(std::isnan(y[place]) ? 0.0F : to_float(y[place]));
    for (std::size_t i = 0; i < panel.n_known; ++i)
      panel.known.push_back(to_float(known(place, i)));
  }
  panel.fill_gaps();
  return panel;
}

std::vector<gru::Origin> as_origins(const Rcpp::List& table, const gru::Panel& panel) {
  const Rcpp::IntegerVector place = table["place"];
  const Rcpp::IntegerVector steps = table["steps"];
  std::vector<gru::Origin> origins;
  for (R_xlen_t i = 0; i < place.size(); ++i) {
    require(place[i] >= 1 && steps.at(i) >= 1, "origin");
    const gru::Origin origin{place[i] - std::size_t{1}, static_cast<std::size_t>(steps[i])};
    require(origin.place + origin.steps < panel.starts.at(panel.series_at(origin.place) + 1),
            "origin");
    origins.push_back(origin);
  }
  return origins;
}

// A network holds a shard's values at every step. This counts fewer of them than
// check_network_size() in R/model-gru-fit.R, and allows a little more.
neural::Layout checked_layout(const gru::Loader& loader) {
  constexpr std::size_t kMostFloats = std::size_t{1} << 29;
  const gru::Architecture& shape = loader.shape();
  const std::uint64_t per_step = 7 * shape.units * shape.layers + loader.n_known();
  const std::uint64_t values =
      (shape.lookback + shape.horizon) * per_step + 2 * shape.lookback * shape.horizon;
  require(values * neural::kLanes <= kMostFloats, "size of the network");
  return loader.make_network().layout();
}

// What every entry point starts from.
struct Setting {
  Setting(const Rcpp::List& r_shape, const Rcpp::List& grid, const Rcpp::List& r_origins)
      : shape(as_architecture(r_shape)),
        panel(as_panel(grid, r_shape)),
        origins(as_origins(r_origins, panel)),
        loader(panel, shape),
        layout(checked_layout(loader)) {}

  gru::Architecture shape;
  gru::Panel panel;
  std::vector<gru::Origin> origins;
  gru::Loader loader;
  neural::Layout layout;
};

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List gru_train(const Rcpp::List& shape, const Rcpp::List& grid, const Rcpp::List& origins,
                     int n_training, const Rcpp::List& options, const Rcpp::List& runtime) {
  const Setting setting(shape, grid, origins);
  const auto seeds = Rcpp::as<std::vector<std::uint64_t>>(options["seeds"]);
  require(n_training > 0 && !seeds.empty(), "training");
  Rcpp::List networks;
  for (const auto& trained : gru::fit(setting.loader, setting.origins, n_training,
                                      as_training_options(options), seeds, as_runner(runtime))) {
    networks.push_back(to_r(trained, setting.layout));
  }
  return networks;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix gru_predict(const Rcpp::List& shape, const Rcpp::List& grid,
                                const Rcpp::List& origins, const Rcpp::List& weights,
                                const Rcpp::List& runtime) {
  const Setting setting(shape, grid, origins);
  const Rcpp::LogicalVector closed = grid["closed"];
  std::size_t rows = 0;
  for (const gru::Origin& origin : setting.origins) rows += origin.steps;
  require(rows <= INT_MAX && closed.size() == Rf_xlength(grid["y"]), "grid");
  Rcpp::NumericMatrix values(static_cast<int>(rows),
                             static_cast<int>(setting.shape.loss.outputs()));
  gru::forecast(setting.loader, as_networks(weights, setting.layout), setting.origins,
                {closed.begin(), closed.end()}, as_runner(runtime), values.begin());
  return values;
}

// [[Rcpp::export(rng = false)]]
std::vector<double> gru_attention(const Rcpp::List& shape, const Rcpp::List& grid,
                                  const Rcpp::List& origins, const Rcpp::List& weights,
                                  const Rcpp::List& runtime) {
  const Setting setting(shape, grid, origins);
  require(setting.shape.attention != gru::AttentionKind::kNone, "attention");
  return gru::mean_attention(setting.loader, as_networks(weights, setting.layout), setting.origins,
                             as_runner(runtime));
}

// For tests: the total loss on one shard of windows as in training, and its gradient.
// [[Rcpp::export(rng = false)]]
Rcpp::List gru_gradient(const Rcpp::List& shape, const Rcpp::List& grid, const Rcpp::List& origins,
                        const Rcpp::List& weights, int seed) {
  const Setting setting(shape, grid, origins);
  neural::Examples examples(setting.origins.size());
  std::iota(examples.begin(), examples.end(), 0);
  return shard_gradient(*gru::make_objective(setting.loader, setting.origins), examples, weights,
                        setting.layout, seed);
}
