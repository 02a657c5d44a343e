#include "mixed/filter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace foretide::mixed {
namespace {

// Scratch space that stays in registers when the state's dimension is fixed.
template <Size Fixed>
auto scratch(Size n) {
  if constexpr (Fixed > 0) {
    return std::array<double, Fixed * Fixed>{};
  } else {
    return Vector(n);
  }
}

// The dimension of the calendar model's state on daily data. Like that of one AR(1) term, it is
// common enough to have its loops unrolled.
constexpr Size kDaily = 5;

FORETIDE_INLINE double dot(const double* a, const double* b, Size n) {
  double sum = a[0] * b[0];
  for (Size i = 1; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

// out = a b for m x m matrices, or a' b.
template <bool Transpose = false>
FORETIDE_INLINE void times(const double* a, const double* b, Size m, double* out) {
  std::fill_n(out, m * m, 0.0);
  for (Size i = 0; i < m; ++i) {
    for (Size k = 0; k < m; ++k) {
      const double scale = Transpose ? a[k * m + i] : a[i * m + k];
      for (Size j = 0; scale != 0.0 && j < m; ++j) out[i * m + j] += scale * b[k * m + j];
    }
  }
}

template <Size Bytes>
struct Lanes {
  using V = simd::Vec<double, Bytes>;
  static constexpr Size kCount = Bytes / sizeof(double);
  Size n;

  // out = scale x
  FORETIDE_INLINE void set(double* out, double scale, const double* x) const {
    for (Size j = 0; j < n; j += kCount) {
      *reinterpret_cast<V*>(out + j) = scale * *reinterpret_cast<const V*>(x + j);
    }
  }

  FORETIDE_INLINE void add(double* out, double scale, const double* x) const {
    if (scale == 0.0) return;
    for (Size j = 0; j < n; j += kCount) {
      *reinterpret_cast<V*>(out + j) += scale * *reinterpret_cast<const V*>(x + j);
    }
  }

  FORETIDE_INLINE double dot(const double* x, const double* y) const {
    V sums = {};
    for (Size j = 0; j < n; j += kCount) {
      sums += *reinterpret_cast<const V*>(x + j) * *reinterpret_cast<const V*>(y + j);
    }
    double sum = 0.0;
#pragma GCC unroll 8
    for (Size j = 0; j < kCount; ++j) sum += sums[j];
    return sum;
  }

  // out = t x, or t' x, for an m x m matrix t.
  template <bool Transpose>
  FORETIDE_INLINE void move(const double* t, const double* x, Size m, double* out) const {
    for (Size i = 0; i < m; ++i) {
      set(out + i * n, Transpose ? t[i] : t[i * m], x);
      for (Size k = 1; k < m; ++k) {
        add(out + i * n, Transpose ? t[k * m + i] : t[i * m + k], x + k * n);
      }
    }
  }
};

using PlainLanes = Lanes<simd::kBaselineBytes>;

}  // namespace

Motion motion_over(const Dynamics& dynamics, const std::vector<double>& gaps) {
  Motion motion{{}, dynamics.noise()};
  for (const double gap : gaps) motion.moves.push_back(dynamics.over(gap));
  return motion;
}

Filter::Filter(const Problem& problem) : problem_(problem) {
  for (const Size order : problem.state.orders) dimension_ += order;
}

void Filter::load(const Group& group) {
  const State& state = problem_.state;
  loadings_.reset(state.loadings == nullptr ? 1 : group.rows.size(), dimension_);
  for (Size i = 0; i < loadings_.rows(); ++i) {
    for (Size k = 0, at = 0; k < state.orders.size(); at += state.orders[k++]) {
      loadings_[i][at] =
          state.loadings == nullptr ? 1.0 : state.loadings[k * problem_.n_rows + group.rows[i]];
    }
  }
}

double Filter::prepare(const Group& group, const Motion& motion, const double* weights) {
  group_ = &group;
  motion_ = &motion;
  weights_ = weights;
  load(group);
  const Size n = group.rows.size();
  spreads_.reshape(n, dimension_);
  precisions_.resize(n);
  posteriors_.reshape(n + 1, dimension_ * dimension_);
  std::fill_n(posteriors_[0], posteriors_.cols(), 0.0);
  return dimension_ == 1        ? run_variances<1>()
         : dimension_ == kDaily ? run_variances<kDaily>()
                                : run_variances<0>();
}

template <Size Fixed>
double Filter::run_variances() {
  const Size m = Fixed > 0 ? Fixed : dimension_;
  auto moved = scratch<Fixed>(m * m);
  double log_determinant = 0.0;
  double product = 1.0;
  for (Size i = 0; i < precisions_.size(); ++i) {
    const Move& move = move_to(i);
    const double* z = loading(i);
    double* p = posteriors_[i + 1];
    double* spread = spreads_[i];
    times(move.transition[0], posteriors_[i], m, moved.data());
    for (Size a = 0; a < m; ++a) {
      for (Size b = a; b < m; ++b) {
        p[a * m + b] = p[b * m + a] =
            move.covariance[a][b] + dot(&moved[a * m], move.transition[b], m);
      }
    }
    for (Size a = 0; a < m; ++a) spread[a] = dot(p + a * m, z, m);
    const double weight = weights_[group_->rows[i]];
    precisions_[i] = 0.0;
    if (weight == 0.0) continue;
    const double variance = dot(spread, z, m) + motion_->noise / weight;
    precisions_[i] = 1.0 / variance;
    for (Size a = 0; a < m; ++a) {
      for (Size b = 0; b < m; ++b) p[a * m + b] -= spread[a] * spread[b] * precisions_[i];
    }
    // One logarithm serves many rows.
    product *= variance;
    if (product < 1e-100 || product > 1e100) log_determinant += std::log(std::exchange(product, 1));
  }
  return log_determinant + std::log(product);
}

Matrix Filter::prior(Size i) const {
  const Size m = dimension_;
  Matrix p(m, m);
  for (Size a = 0; a < m * m; ++a) {
    p[0][a] = posteriors_[i + 1][a] + spreads_[i][a / m] * spreads_[i][a % m] * precisions_[i];
  }
  return p;
}

template <Size Bytes, Size Fixed>
FORETIDE_INLINE void Filter::run_forward(Matrix& columns, Size first) {
  const Size m = Fixed > 0 ? Fixed : dimension_;
  const Lanes<Bytes> lanes{columns.cols()};
  for (Size row = 0, before = 0; row < columns.rows(); ++row) {
    const Size i = first + row;
    const Size after = before + 1 < states_.rows() ? before + 1 : 0;
    double* state = states_[after];
    lanes.template move<false>(move_to(i).transition[0], states_[std::exchange(before, after)], m,
                               state);
    for (Size a = 0; a < m; ++a) lanes.add(columns[row], -loading(i)[a], state + a * lanes.n);
    for (Size a = 0; a < m; ++a) {
      lanes.add(state + a * lanes.n, spreads_[i][a] * precisions_[i], columns[row]);
    }
  }
}

void Filter::innovate(Matrix& columns, Size first, bool keep_means) {
  states_.reshape(keep_means ? columns.rows() + 1 : 2, dimension_ * columns.cols());
  std::fill_n(states_[0], states_.cols(), 0.0);
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    dimension_ == 1 ? run_forward<width(), 1>(columns, first)
                    : run_forward<width(), 0>(columns, first);
  });
}

// The filter's steps in reverse. Each d_x is the derivative with respect to x.
template <Size Bytes, Size Fixed>
FORETIDE_INLINE void Filter::run_backward(const Matrix& errors, const Matrix& weighted,
                                          Motion& slopes) const {
  const Size m = Fixed > 0 ? Fixed : dimension_;
  const Lanes<Bytes> lanes{errors.cols()};
  Matrix d_state(m, lanes.n), d_earlier(m, lanes.n), d_error(1, lanes.n);
  auto d_p = scratch<Fixed>(m * m), moved = d_p, d_t = d_p;
  auto d_spread = scratch<Fixed>(m);
  for (Size i = errors.rows(); i-- > 0;) {
    const double* z = loading(i);
    const double* spread = spreads_[i];
    if (const double f = precisions_[i]; f > 0.0) {
      double d_f = lanes.dot(errors[i], weighted[i]);
      lanes.set(d_error[0], 2.0 * f, weighted[i]);
      for (Size a = 0; a < m; ++a) {
        const double d_gain = lanes.dot(d_state[a], errors[i]);
        const double pulled = dot(&d_p[a * m], spread, m);
        d_spread[a] = f * (d_gain - 2.0 * pulled);
        d_f += (d_gain - pulled) * spread[a];
        lanes.add(d_error[0], f * spread[a], d_state[a]);
      }
      const double d_variance = f - f * f * d_f;
      slopes.noise += d_variance / weights_[group_->rows[i]];
      for (Size a = 0; a < m; ++a) {
        lanes.add(d_state[a], -z[a], d_error[0]);
        for (Size b = 0; b < m; ++b) {
          d_p[a * m + b] +=
              0.5 * (d_spread[a] * z[b] + z[a] * d_spread[b]) + d_variance * z[a] * z[b];
        }
      }
    }
    const double* t = move_to(i).transition[0];
    Move& slope = slopes.moves[group_->gaps[i]];
    times(d_p.data(), t, m, moved.data());
    times(moved.data(), posteriors_[i], m, d_t.data());
    for (Size a = 0; a < m; ++a) {
      for (Size b = 0; b < m; ++b) {
        slope.covariance[a][b] += d_p[a * m + b];
        slope.transition[a][b] +=
            2.0 * d_t[a * m + b] + lanes.dot(d_state[a], states_[i] + b * lanes.n);
      }
    }
    times<true>(t, moved.data(), m, d_p.data());
    lanes.template move<true>(t, d_state[0], m, d_earlier[0]);
    std::swap(d_state, d_earlier);
  }
}

void Filter::differentiate(const Matrix& errors, const Matrix& weighted, Motion& slopes) const {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    dimension_ == 1        ? run_backward<width(), 1>(errors, weighted, slopes)
    : dimension_ == kDaily ? run_backward<width(), kDaily>(errors, weighted, slopes)
                           : run_backward<width(), 0>(errors, weighted, slopes);
  });
}

// `pull` is what the later rows say about the state, and `information` is its variance.
Vector Filter::smooth(Matrix& errors, Size first) const {
  const Size m = dimension_;
  const PlainLanes lanes{errors.cols()};
  Matrix pull(m, lanes.n), earlier(m, lanes.n);
  Vector information(m * m), moved(m * m), informed(m), variances(errors.rows());
  for (Size row = errors.rows(); row-- > 0;) {
    const Size i = first + row;
    const double* z = loading(i);
    const double* spread = spreads_[i];
    const double f = precisions_[i];
    for (Size a = 0; a < m; ++a) {
      lanes.add(errors[row], -spread[a], pull[a]);
      informed[a] = dot(&information[a * m], spread, m);
    }
    const double own = dot(spread, z, m);
    const double later = dot(spread, informed.data(), m);
    const double kept = 1.0 - own * f;
    variances[row] = std::max(0.0, kept * (own - kept * later));
    for (Size a = 0; a < m; ++a) {
      lanes.add(pull[a], f * z[a], errors[row]);
      for (Size b = 0; b < m; ++b) {
        information[a * m + b] +=
            f * (z[a] * z[b] * (1.0 + f * later) - z[a] * informed[b] - informed[a] * z[b]);
      }
    }
    lanes.set(errors[row], kept, errors[row]);
    const double* t = move_to(i).transition[0];
    times(information.data(), t, m, moved.data());
    times<true>(t, moved.data(), m, information.data());
    lanes.move<true>(t, pull[0], m, earlier[0]);
    std::swap(pull, earlier);
  }
  return variances;
}

// Undoes, for each row, what the rows before it at the same step added to the state.
Vector Filter::from_earlier_steps(Matrix& errors) const {
  const Size m = dimension_;
  const PlainLanes lanes{errors.cols()};
  const double* step = problem_.state.step;
  Matrix added, explained, error(1, lanes.n);
  Vector variances(errors.rows());
  for (Size i = 0; i < errors.rows(); ++i) {
    const double* z = loading(i);
    if (i == 0 || step[group_->rows[i]] != step[group_->rows[i - 1]]) {
      added.reset(m, lanes.n);
      explained.reset(1, m * m);
    }
    variances[i] = dot(spreads_[i], z, m);
    for (Size a = 0; a < m; ++a) variances[i] += z[a] * dot(explained[0] + a * m, z, m);
    lanes.set(error[0], 1.0, errors[i]);
    for (Size a = 0; a < m; ++a) {
      const double gain = spreads_[i][a] * precisions_[i];
      lanes.add(errors[i], z[a], added[a]);
      lanes.add(added[a], gain, error[0]);
      for (Size b = 0; b < m; ++b) explained[0][a * m + b] += gain * spreads_[i][b];
    }
  }
  return variances;
}

}  // namespace foretide::mixed
