#include "mlp/bag.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

namespace foretide::mlp {
namespace {

using neural::divide_up;
using neural::Examples;
using std::size_t;

// More rows than this would pick the same epoch, only slower.
constexpr size_t kMostValidationRows = 16384;

// Rows in one task of prediction.
constexpr size_t kChunk = 64 * kLanes;

void add_predictions(Network& network, const Floats& weights, const Examples& rows, double share,
                     size_t table_rows, const Job& job, double* values) {
  for (size_t first = 0; first < rows.size(); first += kLanes) {
    job.checkpoint();
    const size_t n = std::min(kLanes, rows.size() - first);
    const ConstBlock output = network.predict({weights.data()}, &rows[first], n);
    for (size_t i = 0; i < output.rows; ++i) {
      for (size_t lane = 0; lane < n; ++lane) {
        values[i * table_rows + rows[first + lane]] += share * output(i, lane);
      }
    }
  }
}

neural::TrainingOptions options_for_each(const Recipe& recipe, const Layout& layout,
                                         size_t threads) {
  neural::TrainingOptions options = recipe.options;
  options.adam.square_decay = 0.95;
  options.adam.paces = layout.paces();
  options.shared_batches = recipe.seeds.size() == 1;
  options.seconds /= static_cast<double>(divide_up(recipe.seeds.size(), threads));
  return options;
}

}  // namespace

std::vector<neural::Trained> fit(const Architecture& shape, const Table& table,
                                 const Targets& targets, const Recipe& recipe, const Runner& runner,
                                 double* held_out) {
  std::vector<neural::Trained> networks(recipe.seeds.size());
  runner.run(networks.size(), networks.size() * recipe.options.epochs, [&](size_t fold, Job& job) {
    neural::Problem problem{
        [&] { return std::make_unique<Network>(shape, table, &targets); }, {}, {}};
    Examples held;
    for (size_t i = 0; i < recipe.rows.size(); ++i) {
      (recipe.folds[i] == fold ? held : problem.training).push_back(recipe.rows[i]);
    }
    const size_t every = divide_up(held.size(), kMostValidationRows);
    for (size_t i = 0; i < held.size(); i += every) problem.validation.push_back(held[i]);

    Random random(recipe.seeds[fold]);
    Network network(shape, table, &targets);
    Floats weights = network.initial_weights(problem.training, random);
    networks[fold] = train(problem, options_for_each(recipe, network.layout(), runner.threads()),
                           std::move(weights), random, runner.threads(), job);
    if (networks[fold].kept_epoch == 0) return;
    add_predictions(network, networks[fold].weights, held, 1, table.rows, job, held_out);
  });
  return networks;
}

void predict(const Architecture& shape, const Table& table, const std::vector<Floats>& networks,
             const Runner& runner, double* values) {
  runner.for_each(divide_up(table.rows, kChunk), [&](size_t chunk, const Job& job) {
    Network network(shape, table);
    Examples rows(std::min(kChunk, table.rows - chunk * kChunk));
    std::iota(rows.begin(), rows.end(), chunk * kChunk);
    for (const Floats& weights : networks) {
      add_predictions(network, weights, rows, 1.0 / networks.size(), table.rows, job, values);
    }
  });
}

}  // namespace foretide::mlp
