#include <algorithm>
#include <cmath>
#include <vector>

#include "conformal/quantile.h"
#include "conformal/series.h"

namespace foretide::conformal {
namespace {

// A horizon borrows from its neighbours until its scores weigh this much.
constexpr double kPoolWeight = 500.0;
// Older scores weigh too little to be held in a double beside the newest.
constexpr double kHalfLivesKept = 900.0;

double on_side(double score, Side side) {
  if (side == Side::kBoth) return std::abs(score);
  return side == Side::kUpper ? score : -score;
}

// One side of the scores, with their weights.
class Record {
 public:
  Record(const arma::cube& scores, Side side, double half_life)
      : scores_(scores), side_(side), weights_(scores.n_cols), mass_(scores.n_slices) {
    for (arma::uword time = 0; time < n_times(); ++time) {
      const double half_lives = (n_times() - 1.0 - time) / half_life;
      if (half_lives > kHalfLivesKept) first_time_ = time + 1;
      weights_[time] = std::exp2(-half_lives);
    }
    for (arma::uword h = 0; h < scores.n_slices; ++h) {
      for (arma::uword time = first_time_; time < n_times(); ++time) {
        for_each(time, h, [&](double /*score*/) { mass_[h] += weights_[time]; });
      }
    }
  }

  arma::uword first_time() const { return first_time_; }
  arma::uword n_times() const { return scores_.n_cols; }
  double weight(arma::uword time) const { return weights_[time]; }

  template <class Visit>
  void for_each(arma::uword time, arma::uword h, const Visit& visit) const {
    const double* column = scores_.slice_colptr(h, time);
    for (arma::uword s = 0; s < scores_.n_rows; ++s) {
      if (!std::isnan(column[s])) visit(on_side(column[s], side_));
    }
  }

  struct Pool {
    std::vector<Score> scores;      // in order of time
    std::vector<std::size_t> ends;  // of each time's scores
  };

  Pool pool(arma::uword h) const {
    arma::uword first = h;
    arma::uword last = h;
    for (double mass = mass_[h]; mass < kPoolWeight && last - first + 1 < mass_.size();) {
      if (first > 0) mass += mass_[--first];
      if (last + 1 < mass_.size()) mass += mass_[++last];
    }
    Pool pool{{}, std::vector<std::size_t>(n_times())};
    pool.scores.reserve(std::size_t{scores_.n_elem_slice} * (last - first + 1));
    for (arma::uword time = first_time_; time < n_times(); ++time) {
      for (arma::uword near = first; near <= last; ++near) {
        for_each(time, near, [&](double score) { pool.scores.push_back({score, weights_[time]}); });
      }
      pool.ends[time] = pool.scores.size();
    }
    return pool;
  }

 private:
  const arma::cube& scores_;
  Side side_;
  arma::uword first_time_ = 0;
  std::vector<double> weights_;  // by time
  std::vector<double> mass_;     // by horizon
};

// Steers one threshold by how often it was exceeded. ACI moves the probability at which the pool is
// read. PID adds to the pool's quantile, which stands as its forecast of the score.
class Controller {
 public:
  Controller(double p, const Settings& settings) : p_(p), settings_(settings) {}

  void observe(double share_missed) {
    excess_ += share_missed - (1.0 - p_);
    steps_ += 1.0;
  }

  double threshold(const GrowingPool& pool, double weight_to_come) const {
    const double tracked = settings_.rate * excess_;
    if (settings_.method == Method::kAci) return pool.quantile(p_ + tracked, weight_to_come);
    // The tangent would reach infinity at pi / 2. It stops short, and tracking carries on from
    // there.
    const double angle = std::clamp(excess_ * std::log(steps_) / (kSaturation * steps_), -1.5, 1.5);
    return pool.quantile(p_, weight_to_come) + tracked + std::tan(angle);
  }

 private:
  static constexpr double kSaturation = 5.0;
  double p_;
  Settings settings_;
  double excess_ = 0.0;  // misses beyond those allowed
  double steps_ = 1.0;
};

// Replays the record. Each score is judged by the threshold that stood at its origin, h + 1 steps
// before it was known.
arma::rowvec adapted(const Record& record, arma::uword h, const arma::vec& probs,
                     const Settings& settings, const Job& job) {
  const Record::Pool all = record.pool(h);
  GrowingPool pool(all.scores);
  std::vector<Controller> controllers;
  for (const double p : probs) controllers.emplace_back(p, settings);
  arma::mat issued(probs.n_elem, record.n_times());
  issued.fill(arma::datum::inf);

  for (arma::uword time = record.first_time(); time < record.n_times(); ++time) {
    job.checkpoint();
    while (pool.size() < all.ends[time]) pool.add(pool.size(), record.weight(time));
    for (arma::uword j = 0; j < probs.n_elem && pool.size() > 0; ++j) {
      const double bound = time > h ? issued.at(j, time - h - 1) : arma::datum::inf;
      double count = 0.0;
      double missed = 0.0;
      record.for_each(time, h, [&](double score) {
        count += 1.0;
        missed += static_cast<double>(score > bound);
      });
      if (count > 0.0 && std::isfinite(bound)) controllers[j].observe(missed / count);
      issued.at(j, time) = controllers[j].threshold(pool, record.weight(time));
    }
  }
  return issued.tail_cols(1).t();
}

}  // namespace

arma::mat thresholds(const arma::cube& scores, Side side, const arma::vec& probs,
                     const Settings& settings, const Runner& runner) {
  const Record record(scores, side,
                      settings.method == Method::kSplit ? arma::datum::inf : settings.half_life);
  arma::mat result(scores.n_slices, probs.n_elem);
  runner.for_each(scores.n_slices, [&](std::size_t h, const Job& job) {
    if (settings.method == Method::kAci || settings.method == Method::kPid) {
      result.row(h) = adapted(record, h, probs, settings, job);
      return;
    }
    Record::Pool pool = record.pool(h);
    for (arma::uword j = 0; j < probs.n_elem; ++j) {
      result(h, j) = weighted_quantile(pool.scores, probs[j]);
    }
  });
  return result;
}

}  // namespace foretide::conformal
