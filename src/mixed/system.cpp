#include "mixed/system.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "numeric/normal.h"

namespace foretide::mixed {
namespace {

constexpr double kNudge = 1e-5;
// The gradient divides by a root's diagonal, so that is kept this many units from zero.
constexpr double kLeastRoot = 1e-6;
constexpr Size kChunk = 256;

// x <- root x, or root' x, for `width` numbers `stride` apart.
void transform(const Matrix& root, bool transpose, Size width, double* x, Size stride) {
  if (root.rows() == 1) {
    for (Size i = 0; i < width; ++i) x[i * stride] *= root[0][0];
    return;
  }
  for (Size done = 0; done < width; ++done) {
    const Size i = transpose ? done : width - 1 - done;
    double sum = 0.0;
    for (Size k = transpose ? i : 0; k < (transpose ? width : i + 1); ++k) {
      sum += (transpose ? root[k][i] : root[i][k]) * x[k * stride];
    }
    x[i * stride] = sum;
  }
}

void copy_rows(const Matrix& from, Size rows, Matrix& to) {
  std::copy_n(from[0], rows * from.cols(), to[0]);
}

// Keeps a group's own rows, and adds the rest to the core.
void split(const Group& group, const Matrix& gram, Matrix& own, Matrix& core) {
  own.reshape(group.n_own, gram.cols());
  copy_rows(gram, group.n_own, own);
  const Size n = group.in_core.size();
  for (Size i = 0; i < n; ++i) {
    const double* cells = gram[group.n_own + i] + group.n_own;
    double* target = core[group.in_core[i]];
    for (Size j = i; j < n; ++j) target[group.in_core[j]] += cells[j];
  }
}

void add_sparse_gram(const std::vector<Design::Entry>& entries, double weight, Matrix& gram) {
  for (auto a = entries.begin(); a != entries.end(); ++a) {
    for (auto b = a; b != entries.end(); ++b) {
      gram[std::min(a->column, b->column)][std::max(a->column, b->column)] +=
          weight * a->value * b->value;
    }
  }
}

double log_squares(const Matrix& factor, Size pivots) {
  double sum = 0.0;
  for (Size j = 0; j < pivots; ++j) sum += 2.0 * std::log(factor[j][j]);
  return sum;
}

// root^-T x
Matrix solve_transposed(const Matrix& root, Matrix x) {
  back_substitute(transposed(root), root.rows(), x);
  return x;
}

// The derivative of `f` in parameter `i`, for a function that is cheap and smooth.
template <class F>
double slope_in(Vector at, Size i, const F& f) {
  at[i] += kNudge;
  const double above = f(at);
  at[i] -= 2.0 * kNudge;
  return (above - f(at)) / (2.0 * kNudge);
}

}  // namespace

System::System(const Problem& problem, const Job& job)
    : problem_(problem),
      job_(job),
      layout_(problem),
      parameters_(problem),
      design_(problem),
      filter_(problem),
      filters_(problem.state.present()),
      own_factors_(layout_.groups.size()) {
  for (Size row = 0; row < problem.n_rows; ++row) {
    const double weight = problem.weights[row];
    degrees_ += weight > 0.0;
    if (weight > 0.0 && weight != 1.0) log_weights_ += std::log(weight);
  }
  if (problem.restricted) degrees_ -= problem.n_fixed();
  core_gram_.reset(layout_.core_width, layout_.core_width);
  if (!problem.state.present()) gather_cross_products();
}

void System::gather_cross_products() {
  Matrix gram, chunk;
  Vector weights(kChunk);
  for (const Group& group : layout_.groups) {
    design_.enter(group);
    gram.reset(group.width(), group.width());
    const bool is_sparse = group.width() > 5 * design_.entries(group.rows.back()).size();
    for (Size first = 0; first < group.rows.size(); first += kChunk) {
      job_.checkpoint();
      const Size last = std::min(first + kChunk, group.rows.size());
      for (Size i = first; i < last; ++i) {
        weights[i - first] = problem_.weights[group.rows[i]];
        if (is_sparse) add_sparse_gram(design_.entries(group.rows[i]), weights[i - first], gram);
      }
      if (is_sparse) continue;
      design_.fill(first, last, chunk);
      add_gram(chunk, weights.data(), gram);
    }
    mirror_upper(gram);
    split(group, gram, own_grams_.emplace_back(), core_gram_);
  }
  mirror_upper(core_gram_);
}

Size System::first_parameter(const Block& block) const {
  const Term& term = problem_.terms[block.term];
  return parameters_.first[block.term] + (term.separate ? block.level * count_parameters(term) : 0);
}

const Matrix& System::root_of(const Block& block) const { return roots_[first_parameter(block)]; }

void System::set_parameters(const Vector& parameters) {
  at_ = parameters;
  roots_.resize(parameters_.first.back());
  for (Size k = 0; k < problem_.n_penalised(); ++k) {
    const Term& term = problem_.terms[k];
    for (Size i = parameters_.first[k]; i < parameters_.first[k + 1]; i += count_parameters(term)) {
      Matrix& root = roots_[i] = prior_root(term, &at_[i]);
      for (Size j = 0; j < root.rows(); ++j) {
        root[j][j] =
            std::copysign(std::max(std::abs(root[j][j]), kLeastRoot * term.unit), root[j][j]);
      }
    }
  }
  if (filters_) {
    motion_ = motion_over(Dynamics(problem_.state, &at_[parameters_.first.back()]), layout_.gaps);
    filter_.set_motion(motion_);
  }
}

// gram <- root' gram root, where only the first rows are not zero.
void System::scale(const std::vector<Block>& blocks, Size filled_rows, Matrix& gram) const {
  for (Size i = 0; i < filled_rows; ++i) {
    for (const Block& block : blocks) {
      if (block.term >= problem_.n_penalised()) break;
      transform(root_of(block), true, problem_.terms[block.term].width, gram[i] + block.column, 1);
    }
  }
  for (const Block& block : blocks) {
    if (block.term >= problem_.n_penalised() || block.column >= filled_rows) break;
    const Matrix& root = root_of(block);
    for (Size j = block.column; j < gram.cols(); ++j) {
      transform(root, true, problem_.terms[block.term].width, gram[block.column] + j, gram.cols());
    }
  }
}

void System::unscale_rows(const std::vector<Block>& blocks, Matrix& x) const {
  for (const Block& block : blocks) {
    if (block.term >= problem_.n_penalised()) break;
    const Matrix& root = root_of(block);
    for (Size j = 0; j < x.cols(); ++j) {
      transform(root, false, problem_.terms[block.term].width, x[block.column] + j, x.cols());
    }
  }
}

void System::unscale(const std::vector<Block>& blocks, Matrix& x) const {
  unscale_rows(blocks, x);
  x = transposed(x);
  unscale_rows(blocks, x);
}

double System::filter_group(const Group& group, bool for_gradient) {
  design_.enter(group);
  design_.fill(0, group.rows.size(), errors_);
  const double log_determinant = filter_.prepare(group, problem_.weights);
  filter_.innovate(errors_, 0, for_gradient);
  return log_determinant;
}

double System::filter_cross_products(const Group& group, Matrix& gram) {
  // The gradient picks up the filter of a lone group as it is left here.
  const double log_determinant = filter_group(group, filters_ && layout_.groups.size() == 1);
  add_gram(errors_, filter_.precisions(), gram);
  mirror_upper(gram);
  return log_determinant;
}

void System::hold_state(const Vector& parameters) {
  set_parameters(parameters);
  filters_ = false;
  log_weights_ = 0.0;
  Matrix gram;
  for (const Group& group : layout_.groups) {
    job_.checkpoint();
    gram.reset(group.width(), group.width());
    log_weights_ -= filter_cross_products(group, gram);
    split(group, gram, own_grams_.emplace_back(), core_gram_);
  }
  mirror_upper(core_gram_);
}

double System::evaluate(const Vector& parameters) {
  constexpr double kFailed = std::numeric_limits<double>::infinity();
  set_parameters(parameters);
  const Size width = layout_.core_width;
  const Size penalised = width - 1 - problem_.n_fixed();
  double log_determinant = filters_ ? 0.0 : -log_weights_;
  core_factor_ = core_gram_;
  scale(layout_.core, width, core_factor_);
  Matrix gram;
  for (Size g = 0; g < layout_.groups.size(); ++g) {
    job_.checkpoint();
    const Group& group = layout_.groups[g];
    gram.reset(group.width(), group.width());
    if (filters_) {
      log_determinant += filter_cross_products(group, gram);
    } else {
      copy_rows(own_grams_[g], group.n_own, gram);
    }
    scale(group.blocks, filters_ ? group.width() : group.n_own, gram);
    for (Size j = 0; j < group.n_own; ++j) gram[j][j] += 1.0;
    if (!eliminate(gram, group.n_own, job_)) return kFailed;
    log_determinant += log_squares(gram, group.n_own);
    split(group, gram, own_factors_[g], core_factor_);
  }
  for (Size j = 0; j < penalised; ++j) core_factor_[j][j] += 1.0;
  // The outcome has a variance near 1. This keeps a perfect fit finite.
  core_factor_[width - 1][width - 1] += 1e-12 * degrees_;
  if (!eliminate(core_factor_, width, job_)) return kFailed;
  log_determinant += log_squares(core_factor_, problem_.restricted ? width - 1 : penalised);
  const double squares = std::pow(core_factor_[width - 1][width - 1], 2);
  variance_ = squares / degrees_;
  return profile_deviance(squares, log_determinant, degrees_);
}

Matrix System::core_inverse(double fixed, double outcome) const {
  const Size width = layout_.core_width;
  Vector weights(width - 1 - problem_.n_fixed(), 1.0);
  weights.resize(width - 1, fixed);
  weights.push_back(outcome);
  Matrix inverse(width, width);
  extend_inverse(core_factor_, width, weights.data(), inverse, job_);
  return inverse;
}

Matrix System::group_inverse(Size g, const Matrix& core) const {
  const Group& group = layout_.groups[g];
  Matrix inverse(group.width(), group.width());
  for (Size i = 0; i < group.in_core.size(); ++i) {
    double* cells = inverse[group.n_own + i] + group.n_own;
    for (const Size column : group.in_core) *cells++ = core[group.in_core[i]][column];
  }
  extend_inverse(own_factors_[g], group.n_own, Vector(group.n_own, 1.0).data(), inverse, job_);
  return inverse;
}

Matrix System::core_solution(Matrix draws, double outcome) const {
  const Size last = layout_.core_width - 1;
  std::fill_n(draws[last], draws.cols(), outcome);
  back_substitute(core_factor_, last, draws);
  return draws;
}

Matrix System::group_solution(Size g, const Matrix& core, Matrix draws) const {
  const Group& group = layout_.groups[g];
  for (Size i = 0; i < group.in_core.size(); ++i) {
    std::copy_n(core[group.in_core[i]], core.cols(), draws[group.n_own + i]);
  }
  back_substitute(own_factors_[g], group.n_own, draws);
  unscale_rows(group.blocks, draws);
  return draws;
}

// How far each block's expected second moment falls short of its prior's, summed over the blocks
// that share a prior.
void System::add_shortfalls(const std::vector<Block>& blocks, Size columns, const Matrix& inverse,
                            std::vector<Matrix>& shortfalls) const {
  for (const Block& block : blocks) {
    if (block.term >= problem_.n_penalised() || block.column >= columns) break;
    Matrix& sum = shortfalls[first_parameter(block)];
    const Size width = problem_.terms[block.term].width;
    for (Size i = 0; i < width; ++i) {
      const double* cells = inverse[block.column + i] + block.column;
      if (sum.rows() == 1) {
        sum[0][0] += 1.0 - cells[i];
        continue;
      }
      for (Size j = 0; j < width; ++j) sum[i][j] += (i == j) - cells[j];
    }
  }
}

void System::add_state_gradient(const Motion& slopes, Vector& gradient) const {
  const Size first = parameters_.first.back();
  const auto linearised = [&](const Vector& at) {
    const Motion motion = motion_over(Dynamics(problem_.state, &at[first]), layout_.gaps);
    double sum = slopes.noise * motion.noise;
    for (Size k = 0; k < motion.moves.size(); ++k) {
      sum += inner(slopes.moves[k].transition, motion.moves[k].transition) +
             inner(slopes.moves[k].covariance, motion.moves[k].covariance);
    }
    return sum;
  };
  for (Size i = first; i < at_.size(); ++i) gradient[i] = slope_in(at_, i, linearised);
}

Vector System::gradient() {
  const Matrix core = core_inverse(problem_.restricted, degrees_);
  std::vector<Matrix> shortfalls;
  shortfalls.reserve(roots_.size());
  for (const Matrix& root : roots_) shortfalls.emplace_back(root.rows(), root.rows());
  add_shortfalls(layout_.core, layout_.core_width, core, shortfalls);
  const Matrix zero(filter_.dimension(), filter_.dimension());
  Motion slopes{std::vector<Move>(layout_.gaps.size(), {zero, zero}), 0.0};
  Matrix wide, weighted;
  for (Size g = 0; g < layout_.groups.size(); ++g) {
    job_.checkpoint();
    const Group& group = layout_.groups[g];
    Matrix inverse = group_inverse(g, core);
    add_shortfalls(group.blocks, group.n_own, inverse, shortfalls);
    if (!filters_) continue;
    unscale(group.blocks, inverse);
    wide.reset(group.width(), simd::padded(group.width()));
    for (Size i = 0; i < group.width(); ++i) std::copy_n(inverse[i], group.width(), wide[i]);
    if (layout_.groups.size() > 1) filter_group(group, true);
    multiply(errors_, wide, weighted);
    filter_.differentiate(errors_, weighted, slopes);
  }
  Vector gradient(at_.size());
  for (Size k = 0; k < problem_.n_penalised(); ++k) {
    const Term& term = problem_.terms[k];
    const Size count = count_parameters(term);
    for (Size first = parameters_.first[k]; first < parameters_.first[k + 1]; first += count) {
      const Matrix slope = solve_transposed(roots_[first], shortfalls[first]);
      const auto linearised = [&](const Vector& at) {
        return 2.0 * inner(slope, prior_root(term, &at[first]));
      };
      for (Size i = first; i < first + count; ++i) gradient[i] = slope_in(at_, i, linearised);
    }
  }
  if (filters_) add_state_gradient(slopes, gradient);
  return gradient;
}

}  // namespace foretide::mixed
