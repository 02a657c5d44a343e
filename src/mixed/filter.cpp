#include "mixed/filter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace foretide::mixed {
namespace {

using simd::Lanes;
using simd::Scalars;
using PlainLanes = Lanes<simd::kBaselineBytes>;

// Calls `kernel(columns, elements)` with the lanes for rows of `n_columns`, and for rows of
// `stride`. One AR(1) term is common, and its covariance is a plain number.
template <class Kernel>
auto with_lanes(Size n_columns, Size stride, const Kernel& kernel) {
  return simd::dispatch([&](auto width) FORETIDE_KERNEL {
    const Lanes<width()> columns{n_columns};
    return stride == 1 ? kernel(columns, Scalars{1}) : kernel(columns, Lanes<width()>{stride});
  });
}

}  // namespace

Motion motion_over(const Dynamics& dynamics, const std::vector<double>& gaps) {
  Motion motion{{}, dynamics.noise()};
  for (const double gap : gaps) motion.moves.push_back(dynamics.over(gap));
  return motion;
}

Filter::Filter(const Problem& problem)
    : problem_(problem),
      dimension_(problem.state.dimension()),
      stride_(dimension_ == 1 ? 1 : simd::padded(dimension_)) {}

void Filter::set_motion(const Motion& motion) {
  motion_ = &motion;
  forward_.clear();
  backward_.clear();
  shocks_.clear();
  for (const Move& move : motion.moves) {
    forward_.emplace_back(move.transition, problem_.state.orders);
    backward_.emplace_back(transposed(move.transition), problem_.state.orders);
    Matrix& shocks = shocks_.emplace_back(dimension_, stride_);
    for (Size a = 0; a < dimension_; ++a) {
      for (Size b = a; b < dimension_; ++b) shocks[a][b] = shocks[b][a] = move.covariance[a][b];
    }
  }
}

void Filter::load(const Group& group) {
  const State& state = problem_.state;
  loadings_.reset(state.loadings == nullptr ? 1 : group.rows.size(), stride_);
  for (Size i = 0; i < loadings_.rows(); ++i) {
    for (Size k = 0, at = 0; k < state.orders.size(); at += state.orders[k++]) {
      loadings_[i][at] =
          state.loadings == nullptr ? 1.0 : state.loadings[k * problem_.n_rows + group.rows[i]];
    }
  }
}

template <Size Bytes>
FORETIDE_INLINE double Filter::run_variances(Lanes<Bytes> elements) {
  const Size m = Bytes == sizeof(double) ? 1 : dimension_;
  const Size n = elements.n;
  Matrix half(m, n);
  double log_determinant = 0.0;
  double product = 1.0;
  for (Size i = 0; i < precisions_.size(); ++i) {
    const Size gap = group_->gaps[i];
    double* p = posteriors_[i + 1];
    double* spread = spreads_[i];
    forward_[gap].around(elements, posteriors_[i], half[0], p);
    Lanes<Bytes>{m * n}.add(p, 1.0, shocks_[gap][0]);
    elements.blend(spread, loading(i), p, m);
    const double weight = weights_[group_->rows[i]];
    precisions_[i] = 0.0;
    if (weight == 0.0) continue;
    const double variance = elements.dot(spread, loading(i)) + motion_->noise / weight;
    const double f = precisions_[i] = 1.0 / variance;
    for (Size a = 0; a < m; ++a) {
      elements.each([=](Size j) FORETIDE_KERNEL {
        elements.at(p + a * n + j) -= spread[a] * elements.at(spread + j) * f;
      });
    }
    // One logarithm serves many rows.
    product *= variance;
    if (product < 1e-100 || product > 1e100) log_determinant += std::log(std::exchange(product, 1));
  }
  return log_determinant + std::log(product);
}

double Filter::prepare(const Group& group, const double* weights) {
  group_ = &group;
  weights_ = weights;
  load(group);
  const Size n = group.rows.size();
  spreads_.reshape(n, stride_);
  precisions_.resize(n);
  posteriors_.reshape(n + 1, dimension_ * stride_);
  std::fill_n(posteriors_[0], posteriors_.cols(), 0.0);
  return with_lanes(0, stride_, [&](auto /*columns*/, auto elements) FORETIDE_KERNEL {
    return run_variances(elements);
  });
}

Matrix Filter::prior(Size i) const {
  Matrix p(dimension_, dimension_);
  for (Size a = 0; a < dimension_; ++a) {
    for (Size b = 0; b < dimension_; ++b) {
      p[a][b] = covariances_after(i + 1, a)[b] + spreads_[i][a] * spreads_[i][b] * precisions_[i];
    }
  }
  return p;
}

void Filter::innovate(Matrix& columns, Size first, bool keep_means) {
  const Size m = dimension_;
  const Size n = columns.cols();
  states_.reshape(keep_means ? columns.rows() + 1 : 2, m * n);
  std::fill_n(states_[0], states_.cols(), 0.0);
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    using V = simd::Vec<double, width()>;
    const Lanes<width()> lanes{n};
    for (Size row = 0, before = 0; row < columns.rows(); ++row) {
      const Size i = first + row;
      const Size after = before + 1 < states_.rows() ? before + 1 : 0;
      double* state = states_[after];
      forward_[group_->gaps[i]].times(lanes, states_[std::exchange(before, after)], state);
      lanes.each([=, z = loading(i), spread = spreads_[i], f = precisions_[i],
                  errors = columns[row]](Size j) FORETIDE_KERNEL {
        V error = lanes.at(errors + j);
        for (Size a = 0; a < m; ++a) error -= z[a] * lanes.at(state + a * n + j);
        lanes.at(errors + j) = error;
        error *= f;
        for (Size a = 0; a < m; ++a) lanes.at(state + a * n + j) += spread[a] * error;
      });
    }
  });
}

// The filter's steps in reverse. Each d_x is the derivative with respect to x.
template <Size ColumnBytes, Size Bytes>
FORETIDE_INLINE void Filter::run_backward(Lanes<ColumnBytes> columns, Lanes<Bytes> elements,
                                          const Matrix& errors, const Matrix& weighted,
                                          Motion& slopes) const {
  const Size m = Bytes == sizeof(double) ? 1 : dimension_;
  const Size n = elements.n;
  Matrix d_state(m, columns.n), d_earlier_state(m, columns.n), d_error(1, columns.n);
  Matrix d_p(m, n), d_earlier_p(m, n), half(m, n), vectors(3, n);
  double* pulled = vectors[0];
  double* d_spread = vectors[1];
  double* through_p = vectors[2];
  for (Size i = errors.rows(); i-- > 0;) {
    const double* z = loading(i);
    const double* spread = spreads_[i];
    if (const double f = precisions_[i]; f > 0.0) {
      double d_f = columns.dot(errors[i], weighted[i]);
      columns.set(d_error[0], 2.0 * f, weighted[i]);
      elements.blend(pulled, spread, d_p[0], m);
      for (Size a = 0; a < m; ++a) {
        const double d_gain = columns.dot(d_state[a], errors[i]);
        d_spread[a] = f * (d_gain - 2.0 * pulled[a]);
        d_f += (d_gain - pulled[a]) * spread[a];
        columns.add(d_error[0], f * spread[a], d_state[a]);
      }
      const double d_variance = f - f * f * d_f;
      slopes.noise += d_variance / weights_[group_->rows[i]];
      for (Size a = 0; a < m; ++a) {
        columns.add(d_state[a], -z[a], d_error[0]);
        elements.add(d_p[a], 0.5 * d_spread[a] + d_variance * z[a], z);
        elements.add(d_p[a], 0.5 * z[a], d_spread);
      }
    }
    const Transition& transition = backward_[group_->gaps[i]];
    transition.around(elements, d_p[0], half[0], d_earlier_p[0]);
    Move& slope = slopes.moves[group_->gaps[i]];
    Size first = 0;
    for (const Size order : problem_.state.orders) {
      for (Size b = first; b < first + order; ++b) {
        elements.blend(through_p, covariances_after(i, b), half[0], m);
        for (Size a = first; a < first + order; ++a) {
          slope.covariance[a][b] += d_p[a][b];
          slope.transition[a][b] +=
              2.0 * through_p[a] + columns.dot(d_state[a], states_[i] + b * columns.n);
        }
      }
      first += order;
    }
    transition.times(columns, d_state[0], d_earlier_state[0]);
    std::swap(d_state, d_earlier_state);
    std::swap(d_p, d_earlier_p);
  }
}

void Filter::differentiate(const Matrix& errors, const Matrix& weighted, Motion& slopes) const {
  with_lanes(errors.cols(), stride_, [&](auto columns, auto elements) FORETIDE_KERNEL {
    run_backward(columns, elements, errors, weighted, slopes);
  });
}

// `pull` is what the later rows say about the state, and `information` is its variance.
Vector Filter::smooth(Matrix& errors, Size first) const {
  const Size m = dimension_;
  const PlainLanes columns{errors.cols()};
  const Scalars elements{m};
  Matrix pull(m, columns.n), earlier(m, columns.n), information(m, m), updated(m, m), half(m, m);
  Vector informed(m), variances(errors.rows());
  for (Size row = errors.rows(); row-- > 0;) {
    const Size i = first + row;
    const double* z = loading(i);
    const double* spread = spreads_[i];
    const double f = precisions_[i];
    for (Size a = 0; a < m; ++a) columns.add(errors[row], -spread[a], pull[a]);
    elements.blend(informed.data(), spread, information[0], m);
    const double own = elements.dot(spread, z);
    const double later = elements.dot(spread, informed.data());
    const double kept = 1.0 - own * f;
    variances[row] = std::max(0.0, kept * (own - kept * later));
    for (Size a = 0; a < m; ++a) {
      columns.add(pull[a], f * z[a], errors[row]);
      for (Size b = 0; b < m; ++b) {
        updated[a][b] = information[a][b] + f * (z[a] * z[b] * (1.0 + f * later) -
                                                 (z[a] * informed[b] + informed[a] * z[b]));
      }
    }
    columns.set(errors[row], kept, errors[row]);
    const Transition& transition = backward_[group_->gaps[i]];
    transition.around(elements, updated[0], half[0], information[0]);
    transition.times(columns, pull[0], earlier[0]);
    std::swap(pull, earlier);
  }
  return variances;
}

// Undoes, for each row, what the rows before it at the same step added to the state.
Vector Filter::from_earlier_steps(Matrix& errors) const {
  const Size m = dimension_;
  const PlainLanes lanes{errors.cols()};
  const Scalars elements{m};
  const double* step = problem_.state.step;
  Matrix added, explained, error(1, lanes.n);
  Vector variances(errors.rows());
  for (Size i = 0; i < errors.rows(); ++i) {
    const double* z = loading(i);
    if (i == 0 || step[group_->rows[i]] != step[group_->rows[i - 1]]) {
      added.reset(m, lanes.n);
      explained.reset(m, m);
    }
    variances[i] = elements.dot(spreads_[i], z);
    for (Size a = 0; a < m; ++a) variances[i] += z[a] * elements.dot(explained[a], z);
    lanes.set(error[0], 1.0, errors[i]);
    for (Size a = 0; a < m; ++a) {
      const double gain = spreads_[i][a] * precisions_[i];
      lanes.add(errors[i], z[a], added[a]);
      lanes.add(added[a], gain, error[0]);
      elements.add(explained[a], gain, spreads_[i]);
    }
  }
  return variances;
}

}  // namespace foretide::mixed
