#include <algorithm>
#include <cmath>
#include <numeric>

#include "mixed/engine.h"
#include "numeric/random.h"

namespace foretide::mixed {
namespace {

// The rows of a group that a request wants, each less what the state's estimate takes out of it.
// With coefficients b, and -1 for the outcome, a prediction is the row's outcome + its columns b.
class Targets {
 public:
  Targets(const System& system, const Problem& problem, const Request& request)
      : system_(system), problem_(problem), request_(request), design_(problem), filter_(problem) {}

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
    filter_.prepare(group, system_.motion(), request_.observed);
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

  static constexpr Size kChunk = 256;
  std::vector<Size> wanted;

 private:
  const System& system_;
  const Problem& problem_;
  const Request& request_;
  Design design_;
  Filter filter_;
  const Group* group_ = nullptr;
  Matrix errors_, chunk_;
  Vector variances_;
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
  Matrix state(m, n_paths), seen(n, padded(n_paths)), noises(n, n_paths), loading(1, m);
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

void predict(const System& system, const Problem& problem, const Request& request, const Job& job,
             double* means, double* variances) {
  const Layout& layout = system.layout();
  const Matrix solution = system.core_solution(Matrix(layout.core_width, 1), -1.0);
  const Matrix inverse = system.core_inverse(1.0, 0.0);
  Targets targets(system, problem, request);
  Matrix spread;
  for (Size g = 0; g < layout.groups.size(); ++g) {
    const Group& group = layout.groups[g];
    if (!targets.enter(group)) continue;
    const Matrix mean = system.group_solution(g, solution, Matrix(group.width(), 1));
    Matrix covariance = system.group_inverse(g, inverse);
    system.unscale(group.blocks, covariance);
    for (Size first = 0; first < targets.wanted.size(); first += Targets::kChunk) {
      job.checkpoint();
      const Matrix& rows = targets.chunk(first);
      multiply(rows, covariance, spread);
      for (Size i = 0, k = first; i < rows.rows(); ++i, ++k) {
        const double outcome = *problem.terms.back().values_of(targets.row(k));
        means[targets.place(k)] = std::inner_product(rows[i], rows[i + 1], mean[0], outcome);
        variances[targets.place(k)] =
            std::inner_product(rows[i], rows[i + 1], spread[i], targets.state_variance(k));
      }
    }
  }
}

void simulate(const System& system, const Problem& problem, const Request& request, const Job& job,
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
    for (Size first = 0; first < targets.wanted.size(); first += Targets::kChunk) {
      job.checkpoint();
      const Matrix errors = targets.chunk(first) * draws;
      for (Size i = 0, k = first; i < errors.rows(); ++i, ++k) {
        for (Size p = 0; p < n_paths; ++p) {
          paths[p * request.n_wanted + targets.place(k)] =
              errors[i][p] + (states.rows() > 0 ? states[targets.wanted[k] - start][p] : 0.0);
        }
      }
    }
  }
}

}  // namespace foretide::mixed
