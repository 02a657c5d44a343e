// The Kalman filter of one group's state. It runs on every column of the design at once, as vector
// lanes, and so takes the state out of the problem in time linear in the rows.
#pragma once

#include <vector>

#include "mixed/layout.h"
#include "mixed/parameters.h"
#include "mixed/transition.h"

namespace foretide::mixed {

// A move for each of a layout's gaps, and the variance of the noise at weight 1. Derivatives with
// respect to these have the same shape.
struct Motion {
  std::vector<Move> moves;
  double noise = 0.0;
};

Motion motion_over(const Dynamics& dynamics, const std::vector<double>& gaps);

class Filter {
 public:
  explicit Filter(const Problem& problem);

  // It must outlive the calls that follow.
  void set_motion(const Motion& motion);

  // Finds the variances and gains, which the columns share. Rows of weight zero are not observed.
  // Returns the log-determinant of the observed rows' covariance.
  double prepare(const Group& group, const double* weights);

  // Replaces `columns`, which begin at the group's row `first`, by their errors of prediction.
  // Without `keep_means`, which is quicker, neither differentiate() nor means_after() may follow.
  void innovate(Matrix& columns, Size first = 0, bool keep_means = true);

  // Adds the derivatives of log-determinant + sum of precision e' S e, given each e and S e.
  void differentiate(const Matrix& errors, const Matrix& weighted, Motion& slopes) const;

  // Each turns innovate()'s errors into others, and returns the variance of the state's part in
  // them. The first conditions on every observed row; the second on those at earlier steps.
  Vector smooth(Matrix& errors, Size first = 0) const;
  Vector from_earlier_steps(Matrix& errors) const;

  const double* precisions() const { return precisions_.data(); }
  Size dimension() const { return dimension_; }
  const Move& move_to(Size i) const { return motion_->moves[group_->gaps[i]]; }
  const double* loading(Size i) const { return loadings_[loadings_.rows() == 1 ? 0 : i]; }
  // The state's covariance at row i, given the rows before.
  Matrix prior(Size i) const;
  // After the first n rows: one element's covariances, and each one's means in innovate()'s
  // columns.
  const double* covariances_after(Size n, Size element) const {
    return posteriors_[n] + element * stride_;
  }
  const double* means_after(Size n) const { return states_[n]; }

 private:
  void load(const Group& group);
  template <Size Bytes>
  double run_variances(simd::Lanes<Bytes> elements);
  template <Size ColumnBytes, Size Bytes>
  void run_backward(simd::Lanes<ColumnBytes> columns, simd::Lanes<Bytes> elements,
                    const Matrix& errors, const Matrix& weighted, Motion& slopes) const;

  const Problem& problem_;
  Size dimension_;
  Size stride_;  // of a row over the state's elements
  const Group* group_ = nullptr;
  const Motion* motion_ = nullptr;
  // For each move: T, T' and the shocks' covariance.
  std::vector<Transition> forward_, backward_;
  std::vector<Matrix> shocks_;
  const double* weights_ = nullptr;
  // A row for each of the group's. With P the state's covariance before the row and z its loading:
  Matrix loadings_;    // z
  Matrix spreads_;     // P z
  Vector precisions_;  // 1 / (z' P z + noise), or 0 if not observed
  Matrix posteriors_;  // the covariance after the row, after one row of zeros
  Matrix states_;      // the mean after the row for each column, likewise
};

}  // namespace foretide::mixed
