#include "ets/likelihood.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ets/recursion.h"
#include "numeric/dense.h"
#include "numeric/lanes.h"
#include "numeric/normal.h"

namespace foretide::ets {
namespace {

// Longer seasons keep the decomposition's figure: a step costs the square of the free states.
constexpr std::size_t kLongestEstimatedSeason = 24;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Range {
  double low, high;
  double at(double angle) const { return low + (high - low) * (1.0 + std::sin(angle)) / 2.0; }
  double rate(double angle) const { return (high - low) * std::cos(angle) / 2.0; }
  double bend(double angle) const { return -(high - low) * std::sin(angle) / 2.0; }
  double angle(double value) const { return std::asin(2.0 * (value - low) / (high - low) - 1.0); }
};

// Of alpha, beta / alpha, gamma / (1 - alpha) and phi.
constexpr std::array<Range, 4> kRanges{
    {{1e-4, 0.9999}, {1e-4, 0.9999}, {1e-4, 0.9999}, {0.8, 0.98}}};

struct Errors {
  double squares;
  double log_means;  // the Jacobian of relative errors
};

Errors sum_errors(const Sample& sample, const Model& model) {
  const bool relative = model.form.error == Kind::kMultiplicative;
  const double unit = relative ? sample.y[0] : sample.typical_change;
  double level = model.level, slope = model.slope, product = 1.0;
  Vector seasons = model.seasons;
  Errors sums{0.0, 0.0};
  std::size_t phase = 0;
  for (const double y : sample.y) {
    const Step step(model, level, slope, seasons[phase]);
    const double error = std::isnan(y) ? 0.0 : y - step.mean;
    if (!relative) {
      sums.squares += error * error;
    } else if (!std::isnan(y)) {
      if (!(step.mean > 0.0 && step.by_base > 0.0)) return {kInfinity, 0.0};
      sums.squares += (error / step.mean) * (error / step.mean);
      // One logarithm serves many steps.
      product *= step.mean / unit;
      if (product > 1e100 || product < 1e-100) {
        sums.log_means += std::log(product);
        product = 1.0;
      }
    }
    step.update(model, error, level, slope, seasons[phase]);
    if (++phase == seasons.size()) phase = 0;
  }
  const auto n = static_cast<double>(sample.n_observations);
  if (relative) sums.log_means += std::log(product) + n * std::log(unit);
  // An exact fit would have no maximum.
  sums.squares += n * 1e-20 * (relative ? 1.0 : unit * unit);
  return sums;
}

double negative_log_likelihood(const Errors& errors, std::size_t n_observations) {
  return profile_deviance(errors.squares, 2.0 * errors.log_means, n_observations) / 2.0;
}

// Adds `factor` times row and column `from` to row and column `to`, after scaling `from` itself.
void change_variable(Vector& gradient, SmallMatrix* matrix, std::size_t from, double scale,
                     std::size_t to, double factor) {
  const auto mix = [&](double& source, double& target) {
    target += factor * source;
    source *= scale;
  };
  mix(gradient[from], gradient[to]);
  if (matrix == nullptr) return;
  for (std::size_t i = 0; i < gradient.size(); ++i) mix((*matrix)(i, from), (*matrix)(i, to));
  for (std::size_t i = 0; i < gradient.size(); ++i) mix((*matrix)(from, i), (*matrix)(to, i));
}

}  // namespace

Likelihood::Likelihood(const Sample& sample, const Model& start, const Job& job)
    : sample_(sample),
      job_(job),
      start_(start),
      model_(start),
      season_unit_(start.form.season == Kind::kMultiplicative ? 0.2 : sample.typical_change),
      n_free_seasons_(start.seasons.size() <= kLongestEstimatedSeason ? start.seasons.size() - 1
                                                                      : 0),
      free_{kAlpha, kLevel},
      point_(kFirstSeason + n_free_seasons_, 0.0) {
  if (start.form.trend != Trend::kNone) free_.insert(free_.end(), {kBeta, kSlope});
  if (start.form.trend == Trend::kDamped) free_.push_back(kPhi);
  if (start.form.season != Kind::kNone) free_.push_back(kGamma);
  for (std::size_t i = 0; i < n_free_seasons_; ++i) free_.push_back(kFirstSeason + i);
}

Vector Likelihood::origin() const {
  const std::array<double, 4> shares{start_.alpha, start_.beta / start_.alpha,
                                     start_.gamma / (1.0 - start_.alpha), start_.phi};
  Vector x;
  for (const std::size_t column : free_) {
    x.push_back(column < kLevel ? kRanges[column].angle(shares[column]) : 0.0);
  }
  return x;
}

void Likelihood::move_to(const Vector& x) {
  for (std::size_t i = 0; i < x.size(); ++i) point_[free_[i]] = x[i];
  const auto share = [&](Column column) { return kRanges[column].at(point_[column]); };
  const Form form = start_.form;
  model_.alpha = share(kAlpha);
  if (form.trend != Trend::kNone) model_.beta = model_.alpha * share(kBeta);
  if (form.trend == Trend::kDamped) model_.phi = share(kPhi);
  if (form.season != Kind::kNone) model_.gamma = (1.0 - model_.alpha) * share(kGamma);
  model_.level = start_.level + sample_.typical_change * point_[kLevel];
  model_.slope = start_.slope + sample_.typical_change * point_[kSlope];
  // The last season keeps their total as it was.
  model_.seasons.back() = start_.seasons.back();
  for (std::size_t i = 0; i < n_free_seasons_; ++i) {
    model_.seasons[i] = start_.seasons[i] + season_unit_ * point_[kFirstSeason + i];
    model_.seasons.back() -= season_unit_ * point_[kFirstSeason + i];
  }
}

double Likelihood::value(const Vector& x) {
  job_.checkpoint();
  move_to(x);
  const Errors errors = sum_errors(sample_, model_);
  squares_ = errors.squares;
  return negative_log_likelihood(errors, sample_.n_observations);
}

// The states' derivatives in every parameter, carried forward with the states.
class Likelihood::Tangents {
 public:
  explicit Tangents(const Likelihood& at)
      : model_(at.model_),
        states_(at.model_),
        rows_(kFirstSeason + model_.seasons.size(), simd::padded(at.point_.size())) {
    for (const Column weight : {kAlpha, kBeta, kGamma, kPhi}) rows_[weight][weight] = 1.0;
    rows_[kLevel][kLevel] = rows_[kSlope][kSlope] = at.sample_.typical_change;
    for (std::size_t i = 0; i < at.n_free_seasons_; ++i) {
      rows_[kFirstSeason + i][kFirstSeason + i] = at.season_unit_;
      rows_[rows_.rows() - 1][kFirstSeason + i] = -at.season_unit_;
    }
  }

  // Takes in `y`, which may be missing. Returns its mean, and writes that mean's derivatives.
  template <std::size_t Bytes>
  FORETIDE_INLINE double observe(double y, double* d_means) {
    const simd::Lanes<Bytes> lanes{rows_.cols()};
    const Step step(model_, states_.level, states_.slope, states_.seasons[phase_]);
    const double seen = std::isnan(y) ? 0.0 : 1.0;
    const double error = std::isnan(y) ? 0.0 : y - step.mean;
    const double to_base = error * step.per_base, to_season = error * step.per_season;
    const double ratios = model_.form.season == Kind::kMultiplicative ? 1.0 : 0.0;
    lanes.each([&](std::size_t j) FORETIDE_KERNEL {
      const auto d = [&](std::size_t row) FORETIDE_KERNEL { return rows_[row] + j; };
      const auto d_season = lanes.at(d(kFirstSeason + phase_));
      const auto d_damped = model_.phi * lanes.at(d(kSlope)) + states_.slope * lanes.at(d(kPhi));
      const auto d_base = lanes.at(d(kLevel)) + d_damped;
      const auto d_mean = seen * (step.by_base * d_base + step.by_season * d_season);
      const auto d_to_base = -step.per_base * (d_mean + ratios * to_base * d_season);
      const auto d_to_season = -step.per_season * (d_mean + ratios * to_season * d_base);
      lanes.at(d_means + j) = d_mean;
      lanes.at(d(kLevel)) = d_base + to_base * lanes.at(d(kAlpha)) + model_.alpha * d_to_base;
      lanes.at(d(kSlope)) = d_damped + to_base * lanes.at(d(kBeta)) + model_.beta * d_to_base;
      lanes.at(d(kFirstSeason + phase_)) =
          d_season + to_season * lanes.at(d(kGamma)) + model_.gamma * d_to_season;
    });
    step.update(model_, error, states_.level, states_.slope, states_.seasons[phase_]);
    if (++phase_ == states_.seasons.size()) phase_ = 0;
    return step.mean;
  }

 private:
  const Model& model_;
  Model states_;
  std::size_t phase_ = 0;
  Matrix rows_;  // for each weight and state, in the order of `Column`
};

// The information is Gauss-Newton's.
void Likelihood::accumulate(Vector& gradient, SmallMatrix* information) const {
  constexpr std::size_t kChunk = 128;
  const std::size_t n = gradient.size(), width = simd::padded(n);
  const bool relative = model_.form.error == Kind::kMultiplicative;
  const double precision = static_cast<double>(sample_.n_observations) / squares_;
  Tangents tangents(*this);
  Matrix d_means, slopes(1, width), gram(width, width);
  std::array<double, kChunk> weights{};
  for (std::size_t first = 0; first < sample_.y.size(); first += kChunk) {
    d_means.reshape(std::min(kChunk, sample_.y.size() - first), width);
    simd::dispatch([&](auto bytes) FORETIDE_KERNEL {
      for (std::size_t t = 0; t < d_means.rows(); ++t) {
        const double y = sample_.y[first + t];
        const double mean = tangents.observe<bytes()>(y, d_means[t]);
        if (std::isnan(y)) continue;
        const double per_size = relative ? 1.0 / mean : 1.0;
        const double steepness = relative ? y * per_size * per_size : 1.0;
        const double pull =
            (relative ? per_size : 0.0) - precision * (y - mean) * per_size * steepness;
        simd::Lanes<bytes()>{width}.add(slopes[0], pull, d_means[t]);
        weights[t] = precision * steepness * steepness;
      }
    });
    if (information != nullptr) add_gram(d_means, weights.data(), gram);
  }
  std::copy_n(slopes[0], n, gradient.begin());
  for (std::size_t i = 0; information != nullptr && i < n; ++i) {
    for (std::size_t j = i; j < n; ++j) (*information)(i, j) = (*information)(j, i) = gram[i][j];
  }
}

void Likelihood::to_angles(Vector& gradient, SmallMatrix* information) const {
  const double alpha = model_.alpha;
  change_variable(gradient, information, kBeta, alpha, kAlpha, model_.beta / alpha);
  change_variable(gradient, information, kGamma, 1.0 - alpha, kAlpha,
                  -model_.gamma / (1.0 - alpha));
  for (std::size_t column = 0; column < kRanges.size(); ++column) {
    // At a bound this is all the curvature there is.
    const double bend = std::abs(gradient[column] * kRanges[column].bend(point_[column]));
    change_variable(gradient, information, column, kRanges[column].rate(point_[column]), kLevel,
                    0.0);
    if (information != nullptr) (*information)(column, column) += bend;
  }
}

void Likelihood::differentiate(Vector& gradient, SmallMatrix* curvature) {
  Vector full(point_.size(), 0.0);
  SmallMatrix matrix(curvature == nullptr ? 0 : full.size());
  SmallMatrix* information = curvature == nullptr ? nullptr : &matrix;
  accumulate(full, information);
  to_angles(full, information);
  for (std::size_t i = 0; i < free_.size(); ++i) {
    gradient[i] = full[free_[i]];
    for (std::size_t j = 0; curvature != nullptr && j < free_.size(); ++j) {
      (*curvature)(i, j) = matrix(free_[i], free_[j]);
    }
  }
}

std::size_t count_parameters(Form form, std::size_t period) {
  return 3 + (form.trend == Trend::kNone ? 0 : 2) + (form.trend == Trend::kDamped ? 1 : 0) +
         (form.season == Kind::kNone ? 0 : period);
}

Fit assess(const Sample& sample, const Model& model, std::size_t n_parameters) {
  const std::size_t n = sample.n_observations;
  const Errors errors = sum_errors(sample, model);
  Fit fit{model, Status::kOk, -negative_log_likelihood(errors, n), n_parameters, n};
  fit.sigma = std::sqrt(errors.squares / static_cast<double>(n + 1 - n_parameters));
  if (!std::isfinite(fit.log_likelihood)) fit.status = Status::kNoLikelihood;
  return fit;
}

Fit estimate(const Sample& sample, const Model& start, const Job& job) {
  Likelihood likelihood(sample, start, job);
  MinimiseOptions options;
  options.tolerance = 1e-4;
  options.longest_step = 0.7;
  options.refresh_above = 0.1;
  options.max_iterations = 100;
  likelihood.value(minimise(likelihood, likelihood.origin(), options).x);
  return assess(sample, likelihood.model(), count_parameters(start.form, start.seasons.size()));
}

}  // namespace foretide::ets
