#include "arima/whitener.h"

#include <algorithm>
#include <cmath>

#include "arima/unknown_start.h"
#include "numeric/simd_sqrt.h"

namespace foretide::arima {

Schedule::Schedule(const Vector& y, const Differencing& differencing) : differencing(differencing) {
  if (std::none_of(y.begin(), y.end(), [](double value) { return std::isnan(value); })) {
    length = n_errors = y.size() - std::min(y.size(), differencing.degree());
    return;
  }
  length = y.size();
  UnknownStart start(differencing);
  for (const double value : y) {
    if (std::isnan(value)) {
      steps.push_back(Step::kMissing);
    } else if (start.hides_value()) {
      steps.push_back(Step::kReveals);
      revealed.push_back(start.reveal());
    } else {
      steps.push_back(Step::kCounts);
      ++n_errors;
    }
    start.next_step();
  }
}

Vector Schedule::prepare(const Vector& column) const {
  if (!has_gaps()) return differencing.apply(column);
  // Differencing ignores the level, and a large one would cost precision.
  const double level = differencing.count() > 0 ? column.front() : 0.0;
  Vector prepared(length, 0.0);
  for (std::size_t t = 0; t < length; ++t) {
    if (steps[t] != Step::kMissing) prepared[t] = column[t] - level;
  }
  return prepared;
}

// One pass along a series.
template <std::size_t Bytes>
class Whitener::Pass {
  using V = simd::Vec<double, Bytes>;
  static constexpr std::size_t kLanes = Bytes / sizeof(double);
  static constexpr std::size_t kCheckEvery = 8;

 public:
  FORETIDE_INLINE Pass(Whitener& whitener, const LaneInput& input, double* errors, LaneSums& sums)
      : whitener_(whitener),
        input_(input),
        errors_(reinterpret_cast<V*>(errors)),
        sums_(sums),
        size_(whitener.kalman_.process().size()),
        state_(whitener.state_.zeros<Bytes>(size_ + 2)) {}

  FORETIDE_INLINE void run() {
    if (whitener_.schedule_.has_gaps()) {
      run_kalman();
    } else {
      run_steady(run_chandrasekhar());
    }
    bank_determinant();
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums_.squares[lane] = squares_[lane];
  }

 private:
  FORETIDE_INLINE void read(std::size_t t, V& y) const {
    y = input_.shared ? input_.values[t] - V{} : reinterpret_cast<const V*>(input_.values)[t];
  }

  FORETIDE_INLINE void record(const V& error, const V& variance, const V& precision) {
    squares_ += error * error * precision;
    determinant_ *= variance;
    if (errors_ != nullptr) {
      V root = precision;
      simd::square_root(root);
      *errors_++ = error * root;
    }
  }

  // Variances are multiplied up, and their logarithm taken only when the product grows large.
  FORETIDE_INLINE void bank_determinant() {
    const V product = determinant_;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      sums_.log_determinant[lane] += std::log(product[lane]);
    }
    determinant_ = V{} + 1.0;
  }

  FORETIDE_INLINE void keep_house() {
    whitener_.job_.checkpoint();
    const V product = determinant_;
    if (!all_below<Bytes>(product, 1e100)) bank_determinant();
  }

  // Without gaps the state's covariance changes by rank one at each step, so two vectors carry it:
  // the state's covariances with the forward and the backward error. Returns the steps done.
  FORETIDE_INLINE std::size_t run_chandrasekhar() {
    Process& process = whitener_.kalman_.process();
    const V* phi = process.phi.as<Bytes>();
    V* forward = process.covariance.as<Bytes>();
    V* backward = whitener_.backward_.zeros<Bytes>(size_ + 2);
    for (std::size_t i = 0; i < size_; ++i) backward[i] = forward[i + 1] + phi[i + 1] * forward[0];

    // The leading elements are the loop's critical path, and stay in registers.
    V variance = forward[0];
    V overlap = backward[0];
    V prediction{};
    V* state = state_;
    const std::size_t size = size_;
    const std::size_t length = whitener_.schedule_.length;
    std::size_t t = 0;
    for (; t < length; ++t) {
      if (t % kCheckEvery == 0) {
        const V current = variance;
        if (all_below<Bytes>(current, 1.0 + kSettled)) break;
        keep_house();
      }
      V y;
      read(t, y);
      const V precision = 1.0 / variance;
      const V partial = overlap * precision;
      const V error = y - prediction;
      const V weight = error * precision;
      record(error, variance, precision);
      variance -= partial * overlap;
      prediction = state[1] + phi[1] * y + forward[1] * weight;
      overlap = backward[1] - partial * forward[1];
      forward[1] -= partial * backward[1];
      for (std::size_t i = 2; i <= size; ++i) {
        const V f = forward[i];
        const V b = backward[i];
        state[i - 1] = state[i] + phi[i] * y + f * weight;
        backward[i - 1] = b - partial * f;
        forward[i] = f - partial * b;
      }
    }
    state[0] = prediction;
    return t;
  }

  FORETIDE_INLINE void run_steady(std::size_t from) {
    const V* phi = whitener_.kalman_.process().phi.as<Bytes>();
    const V* theta = whitener_.kalman_.process().theta.as<Bytes>();
    V* state = state_;
    V prediction = state[0];
    V second = state[1];
    const std::size_t size = size_;
    const std::size_t length = whitener_.schedule_.length;
    for (std::size_t t = from; t < length; ++t) {
      V y;
      read(t, y);
      const V error = y - prediction;
      squares_ += error * error;
      if (errors_ != nullptr) *errors_++ = error;
      prediction = second + phi[1] * y + theta[1] * error;
      second = state[2] + phi[2] * y + theta[2] * error;
      for (std::size_t i = 3; i <= size; ++i) {
        state[i - 1] = state[i] + phi[i] * y + theta[i] * error;
      }
    }
  }

  FORETIDE_INLINE void run_kalman() {
    const Schedule& schedule = whitener_.schedule_;
    Kalman& kalman = whitener_.kalman_;
    kalman.start<Bytes>(whitener_.differencing_);
    auto revealed = schedule.revealed.begin();
    for (std::size_t t = 0; t < schedule.length; ++t) {
      if (t % kCheckEvery == 0) keep_house();
      V y = state_[0];
      if (schedule.steps[t] == Schedule::Step::kMissing) {
        kalman.skip<Bytes>();
      } else if (schedule.steps[t] == Schedule::Step::kReveals) {
        read(t, y);
        kalman.reveal<Bytes>(*revealed++);
      } else {
        read(t, y);
        const V error = y - state_[0];
        const V variance = kalman.variance<Bytes>();
        const V precision = 1.0 / variance;
        record(error, variance, precision);
        kalman.observe<Bytes>();
      }
      kalman.update_mean<Bytes>(state_, y);
    }
  }

  V squares_{};
  V determinant_ = V{} + 1.0;
  Whitener& whitener_;
  LaneInput input_;
  V* errors_;
  LaneSums& sums_;
  std::size_t size_;
  V* state_;
};

Whitener::Whitener(const Schedule& schedule, const Job& job)
    : schedule_(schedule), job_(job), differencing_(schedule.differencing.polynomial()) {
  reshape({});
}

void Whitener::reshape(const Orders& orders) {
  kalman_.process().reshape(orders, schedule_.has_gaps() ? schedule_.differencing.degree() : 0);
}

LaneSums Whitener::run(const double* coefficients, const LaneInput& input, double* errors) {
  LaneSums sums{};
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    kalman_.process().set<width()>(
        reinterpret_cast<const simd::Vec<double, width()>*>(coefficients));
    Pass<width()>(*this, input, errors, sums).run();
  });
  return sums;
}

void cross_products(const double* blocks, std::size_t n_rows, SmallMatrix& products) {
  simd::dispatch([&](auto width) FORETIDE_KERNEL {
    using V = simd::Vec<double, width()>;
    constexpr std::size_t kLanes = width() / sizeof(double);
    const std::size_t n_columns = products.size();
    for (std::size_t left = 0; left < n_columns; left += kLanes) {
      for (std::size_t right = 0; right <= left; right += kLanes) {
        const V* vectors = reinterpret_cast<const V*>(blocks + left * n_rows);
        const double* scalars = blocks + right * n_rows;
        V sums[kLanes] = {};
        for (std::size_t t = 0; t < n_rows; ++t) {
#pragma GCC unroll 8
          for (std::size_t j = 0; j < kLanes; ++j) sums[j] += vectors[t] * scalars[t * kLanes + j];
        }
#pragma GCC unroll 8
        for (std::size_t j = 0; j < kLanes; ++j) {
          const V sum = sums[j];
          for (std::size_t i = 0; left + i < n_columns && i < kLanes && right + j < n_columns;
               ++i) {
            products(left + i, right + j) = products(right + j, left + i) = sum[i];
          }
        }
      }
    }
  });
}

}  // namespace foretide::arima
