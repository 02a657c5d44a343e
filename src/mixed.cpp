#include "mixed/engine.h"
#include "mixed_bindings.h"

using namespace foretide;
using Rcpp::Named;

namespace {

// As R/model-mixed-formula.R allows.
constexpr int kHighestOrder = 30;

mixed::State as_state(const Rcpp::List& from, Size n) {
  mixed::State state;
  for (const int order : Rcpp::IntegerVector(from["orders"])) {
    state.orders.push_back(as_count(order, "autoregressive order", 1, kHighestOrder));
  }
  state.n_groups = levels_in(from, "n_groups", n);
  state.group = codes(from["group"], n, 1, state.n_groups);
  state.step = doubles(from["step"], n);
  require_steps(state.step, n);
  state.usual_gap = Rcpp::as<double>(from["usual_gap"]);
  const SEXP loadings = from["loadings"];
  if (!Rf_isNull(loadings)) state.loadings = doubles(loadings, n * state.orders.size());
  return state;
}

// `from` comes from mixed_problem() in R/model-mixed-problem.R.
mixed::Problem as_problem(const Rcpp::List& from) {
  mixed::Problem problem;
  const Size n = problem.n_rows = Rf_xlength(from["weights"]);
  problem.weights = doubles(from["weights"], n);
  problem.restricted = Rcpp::as<bool>(from["restricted"]);
  const Rcpp::List terms = from["terms"];
  for (const SEXP term : terms) problem.terms.push_back(as_term(term, n));
  require(problem.terms.size() >= 2 && problem.terms.back().width == 1, "mixed model terms");
  for (Size k = 0; k < problem.terms.size(); ++k) {
    const mixed::Term& term = problem.terms[k];
    const bool is_flat = term.prior == mixed::Prior::kFlat;
    require(k < problem.n_penalised() ? !is_flat && term.width > 0
                                      : is_flat && term.n_levels == 1 && term.level == nullptr,
            "mixed model terms");
  }
  if (!Rf_isNull(from["state"])) problem.state = as_state(from["state"], n);
  return problem;
}

// Runs `work(system, job)`, which is so many `units` of progress, off the main thread. Returns 0,
// or the columns that were too many.
template <class Work>
double with_system(const mixed::Problem& problem, const Rcpp::List& runtime, Size units,
                   const Work& work) {
  try {
    as_runner(runtime).run(1, units, [&](Size /*index*/, Job& job) {
      mixed::System system(problem, job);
      work(system, job);
    });
  } catch (const mixed::TooLarge& excess) {
    return static_cast<double>(excess.columns);
  }
  return 0.0;
}

double evaluate(mixed::System& system, const Vector& parameters) {
  require(parameters.size() == system.parameters().start.size(), "mixed model parameters");
  return system.evaluate(parameters);
}

Vector cells(const Matrix& x) { return {x[0], x[x.rows()]}; }

// The covariances that `parameters` stand for, relative to the profiled variance.
Rcpp::List describe(const mixed::Problem& problem, const Vector& parameters) {
  const std::vector<Size> first = mixed::Parameters(problem).first;
  std::vector<Vector> priors(problem.n_penalised()), coefficients;
  for (Size k = 0; k < priors.size(); ++k) {
    for (Size i = first[k]; i < first[k + 1]; i += count_parameters(problem.terms[k])) {
      const Matrix root = prior_root(problem.terms[k], &parameters[i]);
      for (const double cell : cells(root * transposed(root))) priors[k].push_back(cell);
    }
  }
  Vector variances;
  double noise = 1.0;
  if (problem.state.present()) {
    const mixed::Dynamics dynamics(problem.state, &parameters[first.back()]);
    // The search nears a noise of zero only to within its tolerance.
    noise = dynamics.noise() < 1e-7 ? 0.0 : dynamics.noise();
    for (const mixed::Autoregression& process : dynamics.processes()) {
      coefficients.push_back(process.coefficients);
      variances.push_back(process.autocovariances[0]);
    }
  }
  return Rcpp::List::create(Named("priors") = priors, Named("ar") = coefficients,
                            Named("states") = variances, Named("noise") = noise);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List mixed_fit(const Rcpp::List& from, const Rcpp::List& runtime) {
  const mixed::Problem problem = as_problem(from);
  Minimum best;
  mixed::Effects effects;
  double variance = 0.0;
  const double excess = with_system(problem, runtime, 0, [&](mixed::System& system, Job& job) {
    best = estimate(system, problem, job);
    best.value = system.evaluate(best.x);
    variance = system.variance();
    if (std::isfinite(best.value)) effects = mixed::effects(system, problem);
  });
  if (excess > 0.0) return Rcpp::List::create(Named("excess") = excess);
  return Rcpp::List::create(
      Named("parameters") = best.x, Named("deviance") = best.value, Named("variance") = variance,
      Named("converged") = best.converged, Named("iterations") = best.iterations,
      Named("means") = effects.means, Named("variances") = effects.variances,
      Named("degrees") = effects.degrees, Named("vcov") = cells(effects.fixed_covariance),
      Named("covariances") = describe(problem, best.x));
}

// The deviance, its gradient and the variances at each of a list of parameter vectors.
// [[Rcpp::export(rng = false)]]
Rcpp::List mixed_evaluate(const Rcpp::List& from, const Rcpp::List& points,
                          const Rcpp::List& runtime) {
  const mixed::Problem problem = as_problem(from);
  const auto at = Rcpp::as<std::vector<Vector>>(points);
  Vector deviances, variances;
  std::vector<Vector> gradients;
  const double excess =
      with_system(problem, runtime, at.size(), [&](mixed::System& system, Job& job) {
        for (const Vector& point : at) {
          deviances.push_back(evaluate(system, point));
          variances.push_back(system.variance());
          gradients.push_back(std::isfinite(deviances.back()) ? system.gradient() : point);
          job.add_progress();
        }
      });
  if (excess > 0.0) return Rcpp::List::create(Named("excess") = excess);
  Rcpp::List covariances;
  for (const Vector& point : at) covariances.push_back(describe(problem, point));
  return Rcpp::List::create(Named("deviance") = deviances, Named("variance") = variances,
                            Named("gradient") = gradients, Named("covariances") = covariances);
}

// `shocks` has a row for each wanted row, and a column for each path (if any) to simulate.
// [[Rcpp::export(rng = false)]]
Rcpp::List mixed_predict(const Rcpp::List& from, const std::vector<double>& parameters,
                         const Rcpp::List& wanted, const Rcpp::NumericMatrix& shocks,
                         const Rcpp::List& runtime) {
  const mixed::Problem problem = as_problem(from);
  const Size n = shocks.nrow();
  const Size n_paths = shocks.ncol();
  const mixed::Request request{doubles(wanted["observed"], problem.n_rows),
                               codes(wanted["place"], problem.n_rows, 0, n), n,
                               Rcpp::as<bool>(wanted["one_step"])};
  const std::uint64_t seed = count_in(wanted, "seed", 0);
  const double* drive = shocks.begin();
  Vector means(n), variances(n), paths(n * n_paths);
  const Size units = n_paths > 0 ? 2 * n : n;
  const double excess = with_system(problem, runtime, units, [&](mixed::System& system, Job& job) {
    require(std::isfinite(evaluate(system, parameters)), "likelihood");
    predict(system, problem, request, job, means.data(), variances.data());
    if (n_paths > 0) simulate(system, problem, request, job, drive, n_paths, seed, paths.data());
  });
  if (excess > 0.0) return Rcpp::List::create(Named("excess") = excess);
  return Rcpp::List::create(Named("mean") = means, Named("variance") = variances,
                            Named("errors") = paths);
}

// `wanted` has the rows' `observed` weights, and an `origin` and a `target` row for each answer.
// [[Rcpp::export(rng = false)]]
Rcpp::List mixed_roll(const Rcpp::List& from, const std::vector<double>& parameters,
                      const Rcpp::List& wanted, const Rcpp::List& runtime) {
  const mixed::Problem problem = as_problem(from);
  require(problem.state.present() && problem.state.loadings == nullptr, "mixed model state");
  const Size n = Rf_xlength(wanted["target"]);
  const mixed::Windows windows{doubles(wanted["observed"], problem.n_rows),
                               codes(wanted["origin"], n, 1, problem.n_rows),
                               codes(wanted["target"], n, 1, problem.n_rows), n};
  const double* step = problem.state.step;
  for (Size i = 0; i < n; ++i) {
    require(step[windows.origins[i] - 1] <= step[windows.targets[i] - 1], "order of the windows");
  }
  Vector means(n), variances(n);
  const double excess = with_system(problem, runtime, n, [&](mixed::System& system, Job& job) {
    require(std::isfinite(evaluate(system, parameters)), "likelihood");
    const mixed::Dynamics dynamics(problem.state, &parameters[system.parameters().first.back()]);
    roll(system, problem, dynamics, windows, job, means.data(), variances.data());
  });
  if (excess > 0.0) return Rcpp::List::create(Named("excess") = excess);
  return Rcpp::List::create(Named("mean") = means, Named("variance") = variances);
}

// x' diag(weights) x
// [[Rcpp::export(rng = false)]]
std::vector<double> mixed_gram(const Rcpp::NumericMatrix& x, const Rcpp::NumericVector& weights) {
  require(weights.size() == x.nrow(), "weights");
  const Size n = x.nrow();
  const Size p = x.ncol();
  Matrix gram(p, p), chunk;
  for (Size first = 0; first < n; first += 256) {
    Rcpp::checkUserInterrupt();
    read_rows(x.begin(), n, first, std::min<Size>(256, n - first), p, chunk);
    add_gram(chunk, weights.begin() + first, gram);
  }
  mirror_upper(gram);
  return cells(gram);
}
