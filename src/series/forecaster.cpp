#include "series/forecaster.h"

#include <algorithm>
#include <numeric>

namespace foretide {
namespace {

// Moves a forecaster along the steps of a series, feeding it the observations that it passes.
class Walk {
 public:
  Walk(Forecaster& forecaster, const Series& past, const Job& job)
      : forecaster_(forecaster), past_(past), job_(job), observed_(past.observed_rows()) {
    if (!observed_.empty()) start_ = now_ = past.step(observed_.front());
  }

  bool has_past() const { return !observed_.empty(); }
  std::int64_t start() const { return start_; }
  std::int64_t now() const { return now_; }
  std::int64_t last_observed() const { return past_.step(observed_.back()); }

  double regression(const Series& series, std::size_t row) const {
    return forecaster_.regression(series, row, static_cast<double>(series.step(row) - start_));
  }

  void move_to(std::int64_t step) {
    for (; now_ < step; ++now_) {
      job_.checkpoint();
      if (next_ < observed_.size() && past_.step(observed_[next_]) == now_) {
        const std::size_t row = observed_[next_++];
        const double value = past_.y[row] - regression(past_, row);
        forecaster_.observe(&value);
      } else {
        forecaster_.skip();
      }
    }
  }

  void observe(const double* values) {
    forecaster_.observe(values);
    ++now_;
  }

 private:
  Forecaster& forecaster_;
  const Series& past_;
  const Job& job_;
  std::vector<std::size_t> observed_;
  std::size_t next_ = 0;
  std::int64_t start_ = 0;
  std::int64_t now_ = 0;
};

// Steps on the local clock run backwards for an hour each autumn.
std::vector<std::size_t> rows_by_step(const Series& series) {
  std::vector<std::size_t> rows(series.size);
  std::iota(rows.begin(), rows.end(), 0);
  if (!std::is_sorted(series.steps, series.steps + series.size)) {
    std::stable_sort(rows.begin(), rows.end(),
                     [&](std::size_t a, std::size_t b) { return series.step(a) < series.step(b); });
  }
  return rows;
}

}  // namespace

void predict_rows(Forecaster& forecaster, const Series& past, const Series& target, const Job& job,
                  double* mean, double* sd) {
  Walk walk(forecaster, past, job);
  if (!walk.has_past()) return;
  for (const std::size_t row : rows_by_step(target)) {
    if (target.step(row) < walk.start()) continue;
    walk.move_to(target.step(row));
    const double value = forecaster.mean(0) + walk.regression(target, row);
    if (std::isnan(value)) continue;
    mean[target.first_row + row] = value;
    sd[target.first_row + row] = forecaster.sd(0);
  }
}

void roll_rows(Forecaster& forecaster, const Series& past, const Series& target, const Job& job,
               const double* origins, double* mean, double* sd) {
  Walk walk(forecaster, past, job);
  if (!walk.has_past()) return;
  std::unique_ptr<Forecaster> ahead;
  std::int64_t reached = 0;
  for (std::size_t row = 0; row < target.size; ++row) {
    const std::size_t cell = target.first_row + row;
    if (row == 0 || origins[cell] != origins[cell - 1]) {
      walk.move_to(static_cast<std::int64_t>(origins[cell]) + 1);
      ahead = forecaster.clone();
      reached = walk.now();
    }
    for (; reached < target.step(row); ++reached) ahead->skip();
    const double value = ahead->mean(0) + walk.regression(target, row);
    if (std::isnan(value)) continue;
    mean[cell] = value;
    sd[cell] = ahead->sd(0);
  }
}

void simulate_rows(Forecaster& forecaster, const Series& past, const Series& target, const Job& job,
                   const Paths& paths) {
  Walk walk(forecaster, past, job);
  if (!walk.has_past() || target.size == 0) return;
  walk.move_to(walk.last_observed() + 1);
  forecaster.branch(paths.n_paths);
  std::vector<double> draws(paths.n_paths, kMissing);
  for (const std::size_t row : rows_by_step(target)) {
    job.checkpoint();
    const std::size_t cell = target.first_row + row;
    // A row on a clock step that is already behind shares the latest draw, or else takes the next.
    if (target.step(row) >= walk.now() || std::isnan(draws[0])) {
      walk.move_to(target.step(row));
      if (!std::isfinite(forecaster.mean(0) + forecaster.sd(0))) continue;
      for (std::size_t path = 0; path < paths.n_paths; ++path) {
        draws[path] =
            forecaster.mean(path) + forecaster.sd(path) * paths.shocks[path * paths.n_rows + cell];
      }
      walk.observe(draws.data());
    }
    const double regression = walk.regression(target, row);
    for (std::size_t path = 0; path < paths.n_paths; ++path) {
      paths.values[path * paths.n_rows + cell] = draws[path] + regression;
    }
  }
}

}  // namespace foretide
