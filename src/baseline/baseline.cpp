#include "baseline/baseline.h"

#include <cmath>
#include <vector>

#include "numeric/normal.h"

namespace foretide::baseline {
namespace {

// A change in the outcome, and the number of seasons that it took.
struct Change {
  double size;
  double seasons;
};

std::vector<Change> changes(const Series& series, Method method, std::size_t period) {
  const std::vector<std::size_t> rows = series.observed_rows();
  std::vector<Change> found;
  std::vector<std::size_t> latest(period, series.size);
  for (const std::size_t row : rows) {
    std::size_t& before = latest[(series.step(row) - series.step(rows.front())) % period];
    if (method == Method::kMean) {
      found.push_back({series.y[row], 1.0});
    } else if (before < series.size) {
      found.push_back(
          {series.y[row] - series.y[before], (series.steps[row] - series.steps[before]) / period});
    }
    before = row;
  }
  return found;
}

class Walker final : public Forecaster {
 public:
  explicit Walker(const Model& model)
      : model_(model),
        rates_(1, model.rate),
        last_(model.period, model.method == Method::kMean ? 0.0 : kMissing),
        seasons_since_(model.period, 1.0) {}

  double mean(std::size_t path) const override {
    return last_[path * model_.period + phase_] + rates_[path] * seasons_since_[phase_];
  }

  double sd(std::size_t /*path*/) const override {
    const double k = seasons_since_[phase_];
    return model_.sigma * std::sqrt(k + k * k / model_.exposure);
  }

  void observe(const double* values) override {
    // A path that learns the rate from its own draws has the rate's error in its joint law.
    if (simulating_ && std::isfinite(model_.exposure)) {
      model_.exposure += seasons_since_[phase_];
      for (std::size_t path = 0; path < rates_.size(); ++path) {
        rates_[path] += (values[path] - mean(path)) / model_.exposure;
      }
    }
    if (model_.method == Method::kMean) return;
    for (std::size_t path = 0; path < rates_.size(); ++path) {
      last_[path * model_.period + phase_] = values[path];
    }
    seasons_since_[phase_] = 0.0;
    skip();
  }

  void skip() override {
    if (model_.method == Method::kMean) return;
    seasons_since_[phase_] += 1.0;
    phase_ = (phase_ + 1) % model_.period;
  }

  void branch(std::size_t n_paths) override {
    simulating_ = true;
    rates_.assign(n_paths, model_.rate);
    last_ = repeated(last_, n_paths);
  }

  std::unique_ptr<Forecaster> clone() const override { return std::make_unique<Walker>(*this); }

 private:
  Model model_;
  bool simulating_ = false;
  std::size_t phase_ = 0;
  std::vector<double> rates_;          // by path
  std::vector<double> last_;           // by path, then phase
  std::vector<double> seasons_since_;  // by phase
};

}  // namespace

Fit fit(const Series& series, Method method, std::size_t period) {
  const std::vector<Change> found = changes(series, method, period);
  const bool has_rate = method == Method::kDrift || method == Method::kMean;
  Fit result{{method, period}, kMissing, found.size()};
  if (found.size() <= (has_rate ? 1 : 0)) return result;

  if (has_rate) {
    result.exposure = 0.0;
    for (const Change& change : found) {
      result.rate += change.size;
      result.exposure += change.seasons;
    }
    result.rate /= result.exposure;
  }
  double squares = 0.0;
  double log_determinant = 0.0;
  for (const Change& change : found) {
    const double error = change.size - result.rate * change.seasons;
    squares += error * error / change.seasons;
    if (change.seasons > 1.0) log_determinant += std::log(change.seasons);
  }
  result.sigma = std::sqrt(squares / (found.size() - (has_rate ? 1 : 0)));
  result.log_likelihood = -profile_deviance(squares, log_determinant, found.size()) / 2.0;
  return result;
}

std::unique_ptr<Forecaster> make_forecaster(const Model& model) {
  return std::make_unique<Walker>(model);
}

}  // namespace foretide::baseline
