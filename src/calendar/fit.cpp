#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "calendar/search.h"
#include "calendar/tracker.h"
#include "mixed/engine.h"

namespace foretide::calendar {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Values below this share of the mean are lifted before their logarithm is taken.
constexpr double kLeastShare = 0.05;
// Up to this many operations in a pass, all the variances are sought together.
constexpr double kJointWork = 5e5;
// One-step errors hardly tell the forms apart while the level holds, and the multiplicative one
// carries better to new levels. It starts with this much off its loss for each row.
constexpr double kMultiplicativeLead = 0.2;
constexpr Size kTrialIterations = 3;
constexpr Size kIterations = 40;
constexpr Size kRounds = 2;
constexpr Size kLeastRows = 5;

double square(double x) { return x * x; }

double sum(const Vector& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

std::optional<Scale> learn_scale(const Rows& rows, bool multiplicative) {
  Vector y;
  std::copy_if(rows.y, rows.y + rows.size, std::back_inserter(y),
               [](double value) { return !std::isnan(value); });
  const auto mean = [&] { return sum(y) / y.size(); };
  Scale scale;
  if (multiplicative) {
    const double least = *std::min_element(y.begin(), y.end());
    if (least < 0.0) return std::nullopt;
    scale = {true, std::max(0.0, kLeastShare * mean() - least), 0.2 * kLeastShare * mean()};
  }
  for (double& value : y) value = scale.forward(value);
  scale.centre = mean();
  for (double& value : y) value = square(value - scale.centre);
  scale.spread = std::sqrt(mean());
  return scale;
}

mixed::Term flat_term(const Vector& values, Size n_rows) {
  mixed::Term term;
  term.values = values.data();
  term.n_values = n_rows;
  term.width = values.size() / n_rows;
  return term;
}

// The columns of a term that are not zero in the observed rows, and their sum of squares.
struct Extent {
  double columns;
  double squares;
};

Extent extent_of(const mixed::Term& term, const Rows& rows) {
  Vector squares(term.n_levels * term.width);
  for (Size row = 0; row < rows.size; ++row) {
    if (!term.touches(row) || std::isnan(rows.y[row])) continue;
    const double* values = term.values_of(row);
    double* own = &squares[term.level_of(row) * term.width];
    for (Size j = 0; j < term.width; ++j) own[j] += square(values[j * term.n_values]);
  }
  const auto zeros = std::count(squares.begin(), squares.end(), 0.0);
  return {static_cast<double>(squares.size() - zeros), sum(squares)};
}

// What does not depend on the scale, or change from round to round.
struct Design {
  Design(const Rows& rows, const Settings& settings, const Vector& spans,
         const std::vector<Size>& fixed)
      : loadings(rows.size * (kFirstDrift + settings.n_drifts), 1.0), kept(fixed) {
    double first = kInfinity, last = -kInfinity;
    for (Size row = 0; row < rows.size; ++row) {
      for (Size k = 0; k < settings.n_drifts; ++k) {
        loadings[(kFirstDrift + k) * rows.size + row] = rows.drifts[row * settings.n_drifts + k];
      }
      if (std::isnan(rows.y[row])) continue;
      first = std::min(first, rows.step[row]);
      last = rows.step[row];
      ++n_observed;
    }
    for (Size k = 0; k < spans.size(); ++k) {
      mixed::Term term = rows.terms[k];
      const Extent extent = extent_of(term, rows);
      if (last - first + 1.0 < spans[k] || extent.columns == 0.0) continue;
      term.unit = std::sqrt(extent.columns / extent.squares);
      used.push_back(k);
      terms.push_back(term);
      columns.push_back(extent.columns);
    }
    const mixed::Term& all = rows.terms.back();
    for (const Size j : fixed) {
      const double* column = all.values + j * all.n_values;
      x.insert(x.end(), column, column + rows.size);
    }
    is_small = rows.size * square(sum(columns) + fixed.size()) <= kJointWork;
  }

  std::vector<mixed::Term> terms;
  // The place of each among the rows' terms, and the number of its columns that count.
  std::vector<Size> used;
  Vector columns;
  Vector x;
  Vector loadings;
  std::vector<Size> kept;
  bool is_small;
  Size n_observed = 0;
};

// Estimates on one scale, in rounds: the variances and effects given the weights and changepoints,
// then those given the rest.
class Estimator {
 public:
  Estimator(const Rows& rows, const Settings& settings, const Design& design, const Scale& scale,
            const Job& job)
      : rows_(rows), settings_(settings), design_(design), job_(job), segments_(rows.size, 1) {
    fit_.scale = scale;
    fit_.n_observed = design.n_observed;
    fit_.noises.assign(settings.n_kinds, 1.0);
    fit_.effects.resize(rows.terms.size());
    for (Size row = 0; row < rows.size; ++row) {
      weights_.push_back(std::isnan(rows.y[row]) ? 0.0 : 1.0);
      outcome_.push_back(std::isnan(rows.y[row]) ? 0.0 : scale.forward(rows.y[row]));
    }
    for (const mixed::Term& term : design.terms)
      point_.priors.push_back(std::asinh(2.0 / term.unit));
  }

  // False if there is no likelihood.
  bool estimate(Size max_iterations) {
    if (!design_.is_small && has_effects_) estimate_state(max_iterations);
    mixed::Problem problem = make_problem(design_.terms, design_.x, outcome_);
    problem.state.held = !design_.is_small;
    mixed::System system(problem, job_);
    const Search what{design_.columns, design_.is_small, max_iterations};
    if (!std::isfinite(search(system, settings_, what, point_))) return false;
    record(mixed::effects(system, problem), system.variance());
    has_effects_ = true;
    return true;
  }

  // Finds the outliers, the changepoints and each kind's noise. Returns a loss for the one-step
  // errors that is comparable between scales: that of Student's t, which outliers do not dominate.
  double review() {
    for (int pass = 0; pass < 2 && settings_.n_kinds > 1; ++pass) learn_noises();
    const Tracker tracker = track();
    fit_.n_outliers = fit_.n_changepoints = 0;
    Vector squares;
    double loss = 0.0;
    for (Size row = 0, seen = 0; row < rows_.size; ++row) {
      const Verdict& verdict = tracker.verdicts()[row];
      fit_.n_changepoints += verdict.jump > 0.0;
      segments_[row] = static_cast<int>(fit_.n_changepoints) + 1;
      if (std::isnan(rows_.y[row])) continue;
      const double usual = tracker.noise(rows_, row);
      weights_[row] = usual / verdict.noise / fit_.noises[rows_.kind[row] - 1];
      fit_.n_outliers += verdict.noise > usual;
      if (seen++ == 0) continue;
      squares.push_back(square(verdict.error) / verdict.variance);
      loss += std::log(verdict.variance * square(fit_.scale.slope(outcome_[row])));
    }
    return loss + student_loss(squares);
  }

  Fit finish() {
    const Tracker tracker = track();
    Vector variances;
    for (Size row = 0; row < rows_.size; ++row) {
      if (!std::isnan(rows_.y[row])) variances.push_back(tracker.verdicts()[row].variance);
    }
    fit_.sigma = fit_.scale.spread * std::sqrt(fit_.variance * median(variances));
    return fit_;
  }

 private:
  Tracker track() const {
    Tracker tracker(rows_, settings_, fit_);
    tracker.observe_until(kInfinity, job_);
    return tracker;
  }

  static double median(Vector x) {
    const auto middle = x.begin() + static_cast<std::ptrdiff_t>(x.size() / 2);
    std::nth_element(x.begin(), middle, x.end());
    return *middle;
  }

  // -2 log-likelihood on 4 degrees of freedom, less a constant, at the scale that suits best.
  static double student_loss(const Vector& squares) {
    double scale = std::accumulate(squares.begin(), squares.end(), 1e-300) / squares.size();
    for (int pass = 0; pass < 12; ++pass) {
      double total = 1e-300;
      for (const double value : squares) total += 5.0 * value / (4.0 + value / scale);
      scale = total / squares.size();
    }
    double loss = 0.0;
    for (const double value : squares) loss += 5.0 * std::log1p(value / (4.0 * scale));
    return loss + squares.size() * std::log(scale);
  }

  // Each segment between changepoints has a level, and a state, of its own.
  mixed::Problem make_problem(std::vector<mixed::Term> terms, const Vector& x,
                              const Vector& y) const {
    static constexpr double kOne = 1.0;
    mixed::Term levels;
    levels.prior = mixed::Prior::kSpherical;
    levels.n_levels = segments_.back();
    levels.level = segments_.data();
    levels.values = &kOne;
    terms.insert(terms.end(), {levels, flat_term(x, rows_.size), flat_term(y, rows_.size)});
    mixed::State state = state_layout(settings_);
    state.n_groups = levels.n_levels;
    state.group = segments_.data();
    state.step = rows_.step;
    state.loadings = design_.loadings.data();
    return {rows_.size, std::move(terms), state, weights_.data(), true};
  }

  // With the effects as they are, the state's variances need only one column.
  void estimate_state(Size max_iterations) {
    Vector rest = remainders(rows_, fit_);
    std::replace_if(
        rest.begin(), rest.end(), [](double x) { return std::isnan(x); }, 0.0);
    const Vector ones(rows_.size, 1.0);
    const mixed::Problem problem = make_problem({}, ones, rest);
    mixed::System system(problem, job_);
    Point alone{{}, point_.knobs};
    search(system, settings_, {{}, true, max_iterations}, alone);
    point_.knobs = alone.knobs;
  }

  void record(const mixed::Effects& effects, double variance) {
    const Size n_used = design_.used.size();
    fit_.state = state_parameters(point_, settings_);
    fit_.variance = variance;
    fit_.degrees = design_.kept.size();
    for (Size k = 0; k < n_used; ++k) {
      fit_.effects[design_.used[k]] = effects.means[k];
      fit_.degrees += sum(effects.degrees[k]);
    }
    Vector& fixed = fit_.effects.back();
    fixed.assign(rows_.terms.back().width, 0.0);
    fit_.standard_errors = fixed;
    for (Size j = 0; j < design_.kept.size(); ++j) {
      fixed[design_.kept[j]] = effects.means[n_used + 1][j];
      fit_.standard_errors[design_.kept[j]] = std::sqrt(variance * effects.fixed_covariance[j][j]);
    }
  }

  // Moves each kind's noise by as much as its errors' variance differs from what was expected.
  void learn_noises() {
    constexpr double kPriorRows = 30.0;
    const Tracker tracker = track();
    Vector counts(settings_.n_kinds), squares(counts), noise_shares(counts);
    for (Size row = 0; row < rows_.size; ++row) {
      if (std::isnan(rows_.y[row])) continue;
      const Verdict& verdict = tracker.verdicts()[row];
      const Size kind = rows_.kind[row] - 1;
      const double size = square(verdict.error) / (verdict.variance * fit_.variance);
      counts[kind] += 1.0;
      squares[kind] += std::min(size, square(kOutlier));
      noise_shares[kind] += tracker.noise(rows_, row) / verdict.variance;
    }
    const double usual = std::accumulate(squares.begin(), squares.end(), 1e-300) / fit_.n_observed;
    for (Size kind = 0; kind < settings_.n_kinds; ++kind) {
      if (counts[kind] == 0.0) continue;
      const double excess = (squares[kind] / usual - counts[kind]) / (counts[kind] + kPriorRows);
      fit_.noises[kind] *= std::clamp(1.0 + excess * counts[kind] / noise_shares[kind], 0.5, 8.0);
    }
  }

  const Rows& rows_;
  const Settings& settings_;
  const Design& design_;
  const Job& job_;
  Vector outcome_;
  Vector weights_;
  std::vector<int> segments_;
  Point point_;
  Fit fit_;
  bool has_effects_ = false;
};

Fit failed(Fit::Status status) {
  Fit fit;
  fit.status = status;
  return fit;
}

Fit fit_design(const Rows& rows, const Settings& settings, const Design& design, Form form,
               const Job& job) {
  std::optional<Estimator> best;
  double least = kInfinity;
  for (const Form candidate : {Form::kAdditive, Form::kMultiplicative}) {
    if (form != Form::kChoose && form != candidate) continue;
    const auto scale = learn_scale(rows, candidate == Form::kMultiplicative);
    if (!scale && form == candidate) return failed(Fit::kNotPositive);
    if (!scale) continue;
    Estimator trial(rows, settings, design, *scale, job);
    const double lead = scale->multiplicative ? kMultiplicativeLead * design.n_observed : 0.0;
    const double loss = trial.estimate(kTrialIterations) ? trial.review() - lead : kInfinity;
    if (loss < least) best.emplace(std::move(trial));
    least = std::min(least, loss);
  }
  for (Size round = 1; best && best->estimate(kIterations); ++round) {
    if (round == kRounds) return best->finish();
    best->review();
  }
  return failed(Fit::kNoLikelihood);
}

}  // namespace

Fit fit(const Rows& rows, const Settings& settings, Form form, const Vector& spans,
        const std::vector<Size>& fixed, const Job& job) {
  const Design design(rows, settings, spans, fixed);
  if (design.n_observed < fixed.size() + kLeastRows) return failed(Fit::kTooShort);
  try {
    return fit_design(rows, settings, design, form, job);
  } catch (const mixed::TooLarge&) {
    return failed(Fit::kTooLarge);
  }
}

}  // namespace foretide::calendar
