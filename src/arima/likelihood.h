// The exact deviance (-2 log-likelihood) of a sample's working outcome as a function of the ARMA
// coefficients alone, with the regression and the variance at their best for each.
#pragma once

#include <vector>

#include "arima/sample.h"
#include "arima/whitener.h"
#include "numeric/quasi_newton.h"

namespace foretide::arima {

class Likelihood final : public Objective {
 public:
  // What the vector given to value() holds.
  enum class Scale { kFree, kCoefficients };
  // Forward differences are half the work of central ones, but too noisy near a unit root to finish
  // a climb with.
  enum class Gradient { kRough, kPrecise };

  Likelihood(const Sample& sample, const Job& job);

  const Sample& sample() const { return sample_; }
  void reshape(const Orders& orders, Gradient gradient, Scale scale = Scale::kFree);

  double value(const Vector& x) override;
  void differentiate(Vector& gradient, SmallMatrix* curvature) override;

  // These describe the point last given to value().
  const Vector& weights() const { return weights_; }
  double squares() const { return squares_; }
  // The Cholesky factor of the whitened columns' cross-products.
  const SmallMatrix& factor() const { return factor_; }
  Vector standardised_errors();

 private:
  void set_lane(std::size_t lane, const Vector& x);
  void set_all_lanes();
  double profile_regression();
  void nudge(std::size_t first, double* errors);
  void gauss_newton(SmallMatrix& curvature);
  LaneInput residual();

  const Sample& sample_;
  Whitener whitener_;
  std::size_t lanes_ = lane_count();
  Orders orders_;
  Scale scale_ = Scale::kFree;
  bool central_ = false;
  double step_ = 0.0;  // of the differences

  Vector x_;
  Vector weights_;
  double squares_ = 0.0;
  SmallMatrix factor_;
  Vector gradient_;
  std::size_t n_nudged_ = 0;  // leading elements of gradient_ that are up to date

  // Scratch space
  Vector coefficients_;
  Vector residual_;
  Vector nudged_;
  LaneSums sums_{};
  simd::Buffer<double> lane_coefficients_;
  simd::Buffer<double> errors_;
};

}  // namespace foretide::arima
