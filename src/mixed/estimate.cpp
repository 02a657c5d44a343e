#include <algorithm>
#include <cmath>

#include "mixed/engine.h"

namespace foretide::mixed {
namespace {

class Deviance : public Objective {
 public:
  Deviance(System& system, Job& job) : system_(system), job_(job) {}

  double value(const Vector& x) override {
    job_.add_progress();
    return system_.evaluate(x);
  }

  void differentiate(Vector& gradient, SmallMatrix* curvature) override {
    gradient = system_.gradient();
    if (curvature == nullptr) return;
    *curvature = SmallMatrix(gradient.size());
    for (Size i = 0; i < gradient.size(); ++i) {
      (*curvature)(i, i) = system_.parameters().curvature[i];
    }
  }

 private:
  System& system_;
  Job& job_;
};

// From a positive correlation, the search can shrink the state away before it finds a negative one.
Vector choose_start(System& system, const Problem& problem) {
  Vector start = system.parameters().start;
  if (!problem.state.present()) return start;
  Vector negative = start;
  negative[system.parameters().first.back() + 1] *= -1.0;
  return system.evaluate(negative) < system.evaluate(start) ? negative : start;
}

// A zero variance is always a stationary point. Moves to it where it is the minimum, and returns
// true after moving off one that is not.
bool settle_zeros(System& system, Minimum& best) {
  for (const Size i : system.parameters().scales) {
    if (std::abs(best.x[i]) > 0.05) continue;
    for (const double candidate : {0.2, 0.0}) {
      Vector trial = best.x;
      trial[i] = candidate;
      const double value = system.evaluate(trial);
      if (!(value < best.value + (candidate == 0.0 ? 1e-6 : -1e-4))) continue;
      best.x = trial;
      best.value = value;
      if (candidate != 0.0) return true;
    }
  }
  return false;
}

// Calls `visit(term, place in the term, column)` for the blocks before `columns`.
template <class Visit>
void for_each_column(const Problem& problem, const std::vector<Block>& blocks, Size columns,
                     const Visit& visit) {
  for (const Block& block : blocks) {
    if (block.column >= columns) break;
    const Size width = problem.terms[block.term].width;
    for (Size j = 0; j < width; ++j) visit(block.term, block.level * width + j, block.column + j);
  }
}

}  // namespace

Minimum estimate(System& system, const Problem& problem, Job& job) {
  Deviance deviance(system, job);
  MinimiseOptions options;
  options.tolerance = 1e-7;
  options.max_iterations = 1000;
  options.refresh_above = std::numeric_limits<double>::infinity();
  Minimum best = minimise(deviance, choose_start(system, problem), options);
  for (int restart = 0; restart < 5 && (settle_zeros(system, best) || !best.converged); ++restart) {
    const Size spent = best.iterations;
    best = minimise(deviance, Vector(best.x), options);
    best.iterations += spent;
  }
  return best;
}

Effects effects(const System& system, const Problem& problem) {
  const Layout& layout = system.layout();
  Effects out;
  for (const Term& term : problem.terms) out.means.emplace_back(term.n_levels * term.width);
  out.degrees = out.means;
  for (const Term& term : problem.terms) {
    out.variances.emplace_back(
        term.prior == Prior::kFlat ? 0 : term.n_levels * term.width * term.width);
  }
  const auto record = [&](const std::vector<Block>& blocks, Size columns, const Matrix& mean,
                          const Matrix& marginal, Matrix conditional) {
    system.unscale(blocks, conditional);
    for_each_column(problem, blocks, columns, [&](Size term, Size place, Size column) {
      out.means[term][place] = mean[column][0];
      if (const Size width = problem.terms[term].width; !out.variances[term].empty()) {
        const double* cells = conditional[column] + column - place % width;
        std::copy_n(cells, width, &out.variances[term][place * width]);
      }
      out.degrees[term][place] = 1.0 - marginal[column][column];
    });
  };
  const Matrix solution = system.core_solution(Matrix(layout.core_width, 1), -1.0);
  const Matrix marginal = system.core_inverse(1.0, 0.0);
  const Matrix conditional = system.core_inverse(0.0, 0.0);
  Matrix mean = solution;
  system.unscale_rows(layout.core, mean);
  record(layout.core, layout.core_width, mean, marginal, conditional);
  for (Size g = 0; g < layout.groups.size(); ++g) {
    const Group& group = layout.groups[g];
    record(group.blocks, group.n_own, system.group_solution(g, solution, Matrix(group.width(), 1)),
           system.group_inverse(g, marginal), system.group_inverse(g, conditional));
  }
  const Size n = problem.n_fixed();
  const Size first = layout.core_width - 1 - n;
  out.fixed_covariance.reset(n, n);
  for (Size i = 0; i < n; ++i) std::copy_n(marginal[first + i] + first, n, out.fixed_covariance[i]);
  return out;
}

}  // namespace foretide::mixed
