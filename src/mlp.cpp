#include <algorithm>
#include <numeric>

#include "mlp/bag.h"
#include "neural_bindings.h"

using namespace foretide;

namespace {

// `shape` comes from mlp_shape() in R/model-mlp-fit.R. The limits are those of model_mlp().
mlp::Architecture as_architecture(const Rcpp::List& shape) {
  const std::vector<std::size_t> units = as_counts(shape["hidden_units"], "hidden_units", 8192);
  require(!units.empty() && units.size() <= 32 && *std::min_element(units.begin(), units.end()) > 0,
          "hidden_units");
  return {units,
          count_in(shape, "classes", 0, 100),
          count_in(shape, "members", 1, 256),
          mlp::Curve(count_in(shape, "curve", 0, 1)),
          shape["periodic"],
          shape["dropout"]};
}

// `inputs` comes from mlp_inputs() in R/model-mlp-inputs.R.
mlp::Table as_table(const Rcpp::List& inputs) {
  const Rcpp::List numbers = inputs["numbers"];
  const Rcpp::List codes = inputs["codes"];
  const Rcpp::NumericVector centre = inputs["centre"];
  const Rcpp::NumericVector spread = inputs["spread"];
  const Rcpp::IntegerVector levels = inputs["levels"];
  const std::size_t rows = count_in(inputs, "rows", 0);
  const std::size_t n_numbers = numbers.size();
  const std::size_t n_codes = codes.size();
  require(n_numbers + n_codes > 0 && levels.size() == codes.size(), "inputs");
  const auto is_column = [rows](SEXP x) { return static_cast<std::size_t>(Rf_xlength(x)) == rows; };
  require(std::all_of(numbers.begin(), numbers.end(), is_column) &&
              std::all_of(codes.begin(), codes.end(), is_column),
          "lengths of the inputs");
  mlp::Table table{rows,
                   n_numbers,
                   {levels.begin(), levels.end()},
                   std::vector<float>(rows * n_numbers),
                   std::vector<std::uint32_t>(rows * n_codes)};
  for (std::size_t j = 0; j < n_numbers; ++j) {
    const Rcpp::NumericVector column = numbers[j];
    std::size_t place = j;
    const double middle = centre.at(j);
    const double size = spread.at(j);
    for (const double value : column) {
      table.numbers[place] = mlp::squash(value, middle, size);
      place += n_numbers;
    }
  }
  for (std::size_t j = 0; j < n_codes; ++j) {
    const Rcpp::IntegerVector column = codes[j];
    require(levels[j] > 0, "codes");
    std::size_t place = j;
    for (const int code : column) {
      table.codes[place] = code > 0 && code <= levels[j] ? code : 0;
      place += n_codes;
    }
  }
  return table;
}

// `targets` has `values` and `weights` for every row, and the `rows` to use with their `folds`.
struct Task {
  Task(const Rcpp::List& r_shape, const Rcpp::List& inputs, const Rcpp::List& r_targets)
      : shape(as_architecture(r_shape)),
        table(as_table(inputs)),
        targets{Rcpp::as<std::vector<float>>(r_targets["values"]),
                Rcpp::as<std::vector<float>>(r_targets["weights"])} {
    require(targets.values.size() == table.rows && targets.weights.size() == table.rows, "targets");
    rows = from_zero(r_targets["rows"], static_cast<R_xlen_t>(table.rows));
    for (const std::size_t row : rows) {
      const float value = targets.values[row];
      require(shape.classes == 0 || (value >= 0 && value < shape.classes), "classes");
    }
    require(!rows.empty(), "rows");
  }

  mlp::Architecture shape;
  mlp::Table table;
  mlp::Targets targets;
  neural::Examples rows;
};

Rcpp::NumericMatrix new_outputs(const mlp::Architecture& shape, const mlp::Table& table) {
  return {static_cast<int>(table.rows), static_cast<int>(shape.outputs())};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List mlp_train(const Rcpp::List& shape, const Rcpp::List& inputs, const Rcpp::List& targets,
                     const Rcpp::List& options, const Rcpp::List& runtime) {
  const Task task(shape, inputs, targets);
  mlp::Recipe recipe{as_training_options(options),
                     Rcpp::as<std::vector<std::uint64_t>>(options["seeds"]),
                     task.rows,
                     {}};
  recipe.options.seconds = options["seconds"];
  const std::vector<std::size_t> folds = as_counts(targets["folds"], "folds");
  for (const std::size_t fold : folds) recipe.folds.push_back(fold - 1);
  const auto [lowest, highest] = std::minmax_element(folds.begin(), folds.end());
  require(recipe.folds.size() == task.rows.size() && (*lowest < *highest || *lowest == 0), "folds");

  Rcpp::NumericMatrix held_out = new_outputs(task.shape, task.table);
  const neural::Layout layout = mlp::Network(task.shape, task.table).layout();
  Rcpp::List runs;
  for (const auto& trained : mlp::fit(task.shape, task.table, task.targets, recipe,
                                      as_runner(runtime), held_out.begin())) {
    runs.push_back(to_r(trained, layout));
  }
  return Rcpp::List::create(Rcpp::Named("runs") = runs, Rcpp::Named("held_out") = held_out);
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix mlp_predict(const Rcpp::List& shape, const Rcpp::List& inputs,
                                const Rcpp::List& weights, const Rcpp::List& runtime) {
  const mlp::Architecture architecture = as_architecture(shape);
  const mlp::Table table = as_table(inputs);
  const neural::Layout layout = mlp::Network(architecture, table).layout();
  Rcpp::NumericMatrix values = new_outputs(architecture, table);
  mlp::predict(architecture, table, as_networks(weights, layout), as_runner(runtime),
               values.begin());
  return values;
}

// For tests: the total loss on one shard of rows as in training, and its gradient.
// [[Rcpp::export(rng = false)]]
Rcpp::List mlp_gradient(const Rcpp::List& shape, const Rcpp::List& inputs,
                        const Rcpp::List& targets, const Rcpp::List& weights, int seed) {
  const Task task(shape, inputs, targets);
  mlp::Network network(task.shape, task.table, &task.targets);
  return shard_gradient(network, task.rows, weights, network.layout(), seed);
}
