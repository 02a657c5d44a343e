#include "gru/forecaster.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "neural/kernels.h"

namespace foretide::gru {
namespace {

using neural::Floats;
using neural::kLanes;
using std::ptrdiff_t;
using std::size_t;

class WindowObjective final : public neural::Objective {
 public:
  WindowObjective(const Loader& loader, const std::vector<Origin>& origins)
      : loader_(loader), origins_(origins), network_(loader.make_network()) {}

  neural::LossSum evaluate(const Pass& pass, const size_t* examples, size_t n) override {
    network_.clear_inputs();
    for (size_t lane = 0; lane < n; ++lane) {
      const Origin& origin = origins_[examples[lane]];
      const Window window = loader_.window_at(origin.place, origin.steps);
      loader_.load_inputs(window, lane, network_);
      loader_.load_targets(window, lane, network_);
    }
    network_.forward(pass, loader_.shape().horizon);
    return network_.loss(pass);
  }

 private:
  const Loader& loader_;
  const std::vector<Origin>& origins_;
  Network network_;
};

// One origin's forecast as it rolls forward, with its own copy of the values that it reads.
class Path {
 public:
  Path(const Loader& loader, const Origin& origin, const std::uint8_t* closed, size_t first_row)
      : loader_(loader),
        window_(loader.window_at(origin.place, origin.steps)),
        closed_(closed + origin.place),
        remaining_(origin.steps),
        row_(first_row) {
    const ptrdiff_t back = window_.back = std::min(window_.back, loader.reach());
    values_.reserve(back + 1 + remaining_);
    observed_.reserve(back + 1 + remaining_);
    values_.assign(window_.values - back, window_.values + 1);
    observed_.assign(window_.observed - back, window_.observed + 1);
  }

  const Window& window() const { return window_; }

  // Writes the forecasts in one lane of `outputs`, and moves the window to the last of them.
  void advance(Blocks& outputs, size_t lane, double* values, size_t n_rows) {
    const ptrdiff_t steps = window_.ahead;
    for (ptrdiff_t step = 1; step <= steps; ++step, ++row_) {
      const ConstBlock output = outputs[step - 1];
      for (size_t i = 0; i < output.rows; ++i) {
        values[i * n_rows + row_] = loader_.to_value(window_, step, output(i, lane));
      }
      values_.push_back(static_cast<float>(values[loader_.shape().central * n_rows + row_]));
      observed_.push_back(!closed_[step]);
      if (closed_[step]) values_.back() = loader_.to_value(window_, step, 0);
    }
    remaining_ -= steps;
    closed_ += steps;
    window_.values = &values_.back();
    window_.observed = &observed_.back();
    window_.known += steps * loader_.n_known();
    window_.back += steps;
    window_.ahead = static_cast<ptrdiff_t>(std::min(remaining_, loader_.shape().horizon));
  }

 private:
  const Loader& loader_;
  Window window_;
  const std::uint8_t* closed_;
  size_t remaining_;
  size_t row_;
  std::vector<float> values_;
  std::vector<std::uint8_t> observed_;
};

// Returns the most steps that any of the paths wants next.
size_t load_paths(const Loader& loader, const std::vector<Path>& paths, Network& network) {
  network.clear_inputs();
  ptrdiff_t steps = 0;
  for (size_t lane = 0; lane < paths.size(); ++lane) {
    if (paths[lane].window().ahead > 0) loader.load_inputs(paths[lane].window(), lane, network);
    steps = std::max(steps, paths[lane].window().ahead);
  }
  return steps;
}

void average_outputs(Network& network, const std::vector<Floats>& networks, size_t steps,
                     Blocks& mean) {
  const Block all = mean.all();
  clear(all);
  for (const Floats& weights : networks) {
    network.forward({weights.data()}, steps);
    for (size_t step = 0; step < steps; ++step) add(network.output(step), mean[step]);
  }
  for (size_t i = 0; i < all.size(); ++i) all.data[i] /= static_cast<float>(networks.size());
}

}  // namespace

std::unique_ptr<neural::Objective> make_objective(const Loader& loader,
                                                  const std::vector<Origin>& origins) {
  return std::make_unique<WindowObjective>(loader, origins);
}

std::vector<neural::Trained> fit(const Loader& loader, const std::vector<Origin>& origins,
                                 size_t n_training, const neural::TrainingOptions& options,
                                 const std::vector<std::uint64_t>& seeds, const Runner& runner) {
  neural::Problem problem{[&] { return make_objective(loader, origins); }, {}, {}};
  for (size_t i = 0; i < origins.size(); ++i) {
    (i < n_training ? problem.training : problem.validation).push_back(i);
  }
  const neural::Layout layout = loader.make_network().layout();
  const size_t threads_each = std::max<size_t>(1, runner.threads() / seeds.size());
  std::vector<neural::Trained> networks(seeds.size());
  runner.run(seeds.size(), seeds.size() * options.epochs, [&](size_t i, Job& job) {
    Random random(seeds[i]);
    Floats weights = layout.initial_weights(random);
    networks[i] = train(problem, options, std::move(weights), random, threads_each, job);
  });
  return networks;
}

void forecast(const Loader& loader, const std::vector<Floats>& networks,
              const std::vector<Origin>& origins, const std::vector<std::uint8_t>& closed,
              const Runner& runner, double* values) {
  std::vector<size_t> rows{0};
  for (const Origin& origin : origins) rows.push_back(rows.back() + origin.steps);
  const size_t n_tasks = std::min(runner.threads(), neural::divide_up(origins.size(), kLanes));
  runner.run(n_tasks, origins.size(), [&](size_t task, Job& job) {
    Network network = loader.make_network();
    Blocks outputs(loader.shape().horizon, loader.shape().loss.outputs());
    for (size_t first = task * kLanes; first < origins.size(); first += n_tasks * kLanes) {
      std::vector<Path> paths;
      for (size_t i = first; i < std::min(first + kLanes, origins.size()); ++i) {
        paths.emplace_back(loader, origins[i], closed.data(), rows[i]);
      }
      while (const size_t steps = load_paths(loader, paths, network)) {
        job.checkpoint();
        average_outputs(network, networks, steps, outputs);
        for (size_t lane = 0; lane < paths.size(); ++lane) {
          paths[lane].advance(outputs, lane, values, rows.back());
        }
      }
      job.add_progress(paths.size());
    }
  });
}

std::vector<double> mean_attention(const Loader& loader, const std::vector<Floats>& networks,
                                   const std::vector<Origin>& origins, const Runner& runner) {
  const size_t lookback = loader.shape().lookback;
  const size_t horizon = loader.shape().horizon;
  const double share = 1.0 / static_cast<double>(origins.size() * networks.size());
  std::vector<double> mean(lookback * horizon);
  runner.for_each(1, [&](size_t /*task*/, const Job& job) {
    Network network = loader.make_network();
    for (size_t first = 0; first < origins.size(); first += kLanes) {
      const size_t n = std::min(kLanes, origins.size() - first);
      network.clear_inputs();
      for (size_t lane = 0; lane < n; ++lane) {
        const Origin& origin = origins[first + lane];
        loader.load_inputs(loader.window_at(origin.place, origin.steps), lane, network);
      }
      for (const Floats& weights : networks) {
        job.checkpoint();
        network.forward({weights.data()}, horizon);
        for (size_t i = 0; i < mean.size(); ++i) {
          const float* lanes = network.attention()->weights(i / lookback).row(i % lookback);
          mean[i] += share * std::accumulate(lanes, lanes + n, 0.0);
        }
      }
    }
  });
  return mean;
}

}  // namespace foretide::gru
