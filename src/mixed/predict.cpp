#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "mixed/engine.h"
#include "numeric/random.h"

namespace foretide::mixed {
namespace {

constexpr Size kChunk = 256;

// The coefficients, given the rows, in the columns of one group at a time.
class Posterior {
 public:
  explicit Posterior(const System& system)
      : system_(system),
        solution_(system.core_solution(Matrix(system.layout().core_width, 1), -1.0)),
        inverse_(system.core_inverse(1.0, 0.0)) {}

  void enter(Size g) {
    const Group& group = system_.layout().groups[g];
    mean_ = system_.group_solution(g, solution_, Matrix(group.width(), 1));
    covariance_ = system_.group_inverse(g, inverse_);
    system_.unscale(group.blocks, covariance_);
  }

  // Calls `visit(i, mean, variance)` for the product of each row with the coefficients.
  template <class Visit>
  void apply(const Matrix& rows, const Visit& visit) {
    multiply(rows, covariance_, spread_);
    for (Size i = 0; i < rows.rows(); ++i) {
      visit(i, std::inner_product(rows[i], rows[i + 1], mean_[0], 0.0),
            std::inner_product(rows[i], rows[i + 1], spread_[i], 0.0));
    }
  }

 private:
  const System& system_;
  const Matrix solution_, inverse_;
  Matrix mean_, covariance_, spread_;
};

double outcome_of(const Problem& problem, Size row) { return *problem.terms.back().values_of(row); }

// The rows of a group that a request wants, each less what the state's estimate takes out of it.
// With coefficients b, and -1 for the outcome, a prediction is the row's outcome + its columns b.
class Targets {
 public:
  Targets(const System& system, const Problem& problem, const Request& request)
      : problem_(problem), request_(request), design_(problem), filter_(problem) {
    filter_.set_motion(system.motion());
  }

  // False if none is wanted.
  bool enter(const Group& group) {
    wanted.clear();
    for (Size i = 0; i < group.rows.size(); ++i) {
      if (request_.place[group.rows[i]] > 0) wanted.push_back(i);
    }
    if (wanted.empty()) return false;
    group_ = &group;
    design_.enter(group);
    if (!problem_.state.present()) return true;
    design_.fill(0, group.rows.size(), errors_);
    filter_.prepare(group, request_.observed);
    filter_.innovate(errors_);
    variances_ = request_.one_step ? filter_.from_earlier_steps(errors_) : filter_.smooth(errors_);
    return true;
  }

  // The columns of the wanted rows from `first` on, a chunk at a time.
  const Matrix& chunk(Size first) {
    chunk_.reset(std::min(kChunk, wanted.size() - first), group_->width());
    for (Size k = 0; k < chunk_.rows(); ++k) {
      if (problem_.state.present()) {
        std::copy_n(errors_[wanted[first + k]], chunk_.cols(), chunk_[k]);
        continue;
      }
      for (const auto& entry : design_.entries(row(first + k)))
        chunk_[k][entry.column] = entry.value;
    }
    return chunk_;
  }

  Size row(Size k) const { return group_->rows[wanted[k]]; }
  Size place(Size k) const { return request_.place[row(k)] - 1; }
  double state_variance(Size k) const { return variances_.empty() ? 0.0 : variances_[wanted[k]]; }
  Filter& filter() { return filter_; }

  std::vector<Size> wanted;

 private:
  const Problem& problem_;
  const Request& request_;
  Design design_;
  Filter filter_;
  const Group* group_ = nullptr;
  Matrix errors_, chunk_;
  Vector variances_;
};

// A group's state as it was known at each step, from one pass of the filter.
class Origins {
 public:
  Origins(const System& system, const Problem& problem, const Dynamics& dynamics)
      : step_(problem.state.step), dynamics_(dynamics), design_(problem), filter_(problem) {
    filter_.set_motion(system.motion());
  }

  void enter(const Group& group, const double* observed) {
    group_ = &group;
    design_.enter(group);
    design_.fill(0, group.rows.size(), errors_);
    filter_.prepare(group, observed);
    filter_.innovate(errors_);
  }

  // Writes the target's columns, less the state's forecast of them, over zeros. Returns the
  // variance of that forecast.
  double look_ahead(Size origin, Size target, double* columns) {
    const auto& rows = group_->rows;
    const auto is_known = [&](Size row) { return step_[row] <= step_[origin]; };
    const Size n = std::partition_point(rows.begin(), rows.end(), is_known) - rows.begin();
    const Reach& reach =
        over(n > 0 ? step_[target] - step_[rows[n - 1]] : std::numeric_limits<double>::infinity());
    for (const auto& entry : design_.entries(target)) columns[entry.column] = entry.value;
    const Size m = filter_.dimension();
    const double* loading = reach.loading[0];
    double variance = reach.variance;
    for (Size a = 0; a < m; ++a) {
      const double* state = filter_.means_after(n) + a * errors_.cols();
      for (Size j = 0; j < group_->width(); ++j) columns[j] -= loading[a] * state[j];
      const double* covariances = filter_.covariances_after(n, a);
      variance += loading[a] * std::inner_product(loading, loading + m, covariances, 0.0);
    }
    return variance;
  }

 private:
  // What a row sees of the state some steps before, and the variance of the shocks since.
  struct Reach {
    Matrix loading;
    double variance;
  };

  const Reach& over(double gap) {
    const auto [place, is_new] = reaches_.try_emplace(gap);
    if (is_new) {
      const Move move = dynamics_.over(gap);
      Matrix z(1, filter_.dimension());
      std::copy_n(filter_.loading(0), z.cols(), z[0]);
      place->second = {z * move.transition, inner(z * move.covariance, z)};
    }
    return place->second;
  }

  const double* step_;
  const Dynamics& dynamics_;
  Design design_;
  Filter filter_;
  const Group* group_ = nullptr;
  Matrix errors_;
  std::map<double, Reach> reaches_;
};

Matrix normal_draws(Size rows, Size drawn_rows, Size cols, Random& random) {
  Matrix draws(rows, cols);
  std::generate_n(draws[0], drawn_rows * cols, [&] { return random.normal(); });
  return draws;
}

// Simulates the state and its observations from row `first` on, and returns the errors that the
// smoother makes on them, which are distributed as its errors on the real data are.
Matrix state_errors(Filter& filter, const Group& group, Size first, const Request& request,
                    double noise, const double* shocks, Size n_paths, Random& random) {
  const Size m = filter.dimension();
  const Size n = group.rows.size() - first;
  Matrix state(m, n_paths), seen(n, simd::padded(n_paths)), noises(n, n_paths), loading(1, m);
  for (Size k = 0; k < n; ++k) {
    const Size row = group.rows[first + k];
    const Move& move = filter.move_to(first + k);
    Matrix draws = normal_draws(m, m, n_paths, random);
    for (Size p = 0; request.place[row] > 0 && p < n_paths; ++p) {
      draws[0][p] = shocks[p * request.n_wanted + request.place[row] - 1];
    }
    state = move.transition * state +
            covariance_root(k == 0 ? filter.prior(first) : move.covariance) * draws;
    std::copy_n(filter.loading(first + k), m, loading[0]);
    const Matrix signal = loading * state;
    const double weight = request.observed[row];
    for (Size p = 0; p < n_paths; ++p) {
      if (weight > 0.0) noises[k][p] = std::sqrt(noise / weight) * random.normal();
      seen[k][p] = signal[0][p] + noises[k][p];
    }
  }
  filter.innovate(seen, first);
  filter.smooth(seen, first);
  for (Size k = 0; k < n; ++k) {
    for (Size p = 0; p < n_paths; ++p) seen[k][p] -= noises[k][p];
  }
  return seen;
}

}  // namespace

void predict(const System& system, const Problem& problem, const Request& request, Job& job,
             double* means, double* variances) {
  const Layout& layout = system.layout();
  Posterior posterior(system);
  Targets targets(system, problem, request);
  for (Size g = 0; g < layout.groups.size(); ++g) {
    if (!targets.enter(layout.groups[g])) continue;
    posterior.enter(g);
    for (Size first = 0; first < targets.wanted.size(); first += kChunk) {
      job.checkpoint();
      posterior.apply(targets.chunk(first), [&](Size i, double mean, double variance) {
        const Size k = first + i;
        means[targets.place(k)] = outcome_of(problem, targets.row(k)) + mean;
        variances[targets.place(k)] = targets.state_variance(k) + variance;
      });
      job.add_progress(std::min(kChunk, targets.wanted.size() - first));
    }
  }
}

void roll(const System& system, const Problem& problem, const Dynamics& dynamics,
          const Windows& windows, Job& job, double* means, double* variances) {
  const Layout& layout = system.layout();
  std::vector<std::vector<Size>> by_group(problem.state.n_groups + 1);
  for (Size w = 0; w < windows.n; ++w) {
    by_group[problem.state.group[windows.targets[w] - 1]].push_back(w);
  }
  Posterior posterior(system);
  Origins origins(system, problem, dynamics);
  Matrix chunk;
  for (Size g = 0; g < layout.groups.size(); ++g) {
    const Group& group = layout.groups[g];
    const std::vector<Size>& wanted = by_group[problem.state.group[group.rows.front()]];
    if (wanted.empty()) continue;
    posterior.enter(g);
    origins.enter(group, windows.observed);
    for (Size first = 0; first < wanted.size(); first += kChunk) {
      job.checkpoint();
      chunk.reset(std::min(kChunk, wanted.size() - first), group.width());
      for (Size i = 0; i < chunk.rows(); ++i) {
        const Size w = wanted[first + i];
        variances[w] = origins.look_ahead(windows.origins[w] - 1, windows.targets[w] - 1, chunk[i]);
      }
      posterior.apply(chunk, [&](Size i, double mean, double variance) {
        const Size w = wanted[first + i];
        means[w] = outcome_of(problem, windows.targets[w] - 1) + mean;
        variances[w] += variance;
      });
      job.add_progress(chunk.rows());
    }
  }
}

void simulate(const System& system, const Problem& problem, const Request& request, Job& job,
              const double* shocks, Size n_paths, std::uint64_t seed, double* paths) {
  const Layout& layout = system.layout();
  Random random(seed);
  const Matrix solution = system.core_solution(
      normal_draws(layout.core_width, layout.core_width, n_paths, random), 0.0);
  Targets targets(system, problem, request);
  for (Size g = 0; g < layout.groups.size(); ++g) {
    const Group& group = layout.groups[g];
    if (!targets.enter(group)) continue;
    const Matrix draws = system.group_solution(
        g, solution, normal_draws(group.width(), group.n_own, n_paths, random));
    const Size start = targets.wanted.front();
    const Matrix states = problem.state.present()
                              ? state_errors(targets.filter(), group, start, request,
                                             system.motion().noise, shocks, n_paths, random)
                              : Matrix();
    for (Size first = 0; first < targets.wanted.size(); first += kChunk) {
      job.checkpoint();
      const Matrix errors = targets.chunk(first) * draws;
      for (Size i = 0, k = first; i < errors.rows(); ++i, ++k) {
        for (Size p = 0; p < n_paths; ++p) {
          paths[p * request.n_wanted + targets.place(k)] =
              errors[i][p] + (states.rows() > 0 ? states[targets.wanted[k] - start][p] : 0.0);
        }
      }
      job.add_progress(errors.rows());
    }
  }
}

}  // namespace foretide::mixed
