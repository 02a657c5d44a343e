#include <cmath>

#include "arima/arima.h"
#include "arima/kalman.h"
#include "arima/sample.h"
#include "arima/unknown_start.h"

namespace foretide::arima {
namespace {

constexpr std::size_t kScalar = sizeof(double);

class ArimaForecaster final : public Forecaster {
 public:
  explicit ArimaForecaster(const Model& model) : model_(model), start_(model.differencing) {
    kalman_.process().reshape(model.orders, model.differencing.degree());
    kalman_.process().set<kScalar>(model.arma.data());
    kalman_.start<kScalar>(model.differencing.polynomial());
    states_.assign(stride(), 0.0);
  }

  double regression(const Series& series, std::size_t row, double elapsed) const override {
    double sum = 0.0;
    for (std::size_t j = 0; j < model_.regression.size(); ++j) {
      const double coefficient = model_.regression[j];
      if (!std::isnan(coefficient)) sum += coefficient * regressor(series, row, j, elapsed);
    }
    return sum;
  }

  double mean(std::size_t path) const override {
    return hidden_ ? kMissing : states_[path * stride()];
  }

  double sd(std::size_t /*path*/) const override {
    return model_.sigma * std::sqrt(kalman_.variance<kScalar>());
  }

  void observe(const double* values) override {
    if (hidden_) {
      kalman_.reveal<kScalar>(start_.reveal());
    } else {
      kalman_.observe<kScalar>();
    }
    move_on(values, 1);
  }

  void skip() override {
    kalman_.skip<kScalar>();
    move_on(states_.data(), stride());
  }

  void branch(std::size_t n_paths) override { states_ = repeated(states_, n_paths); }

  std::unique_ptr<Forecaster> clone() const override {
    return std::make_unique<ArimaForecaster>(*this);
  }

 private:
  std::size_t stride() const { return kalman_.size() + 1; }

  void move_on(const double* values, std::size_t spacing) {
    for (std::size_t first = 0; first < states_.size(); first += stride(), values += spacing) {
      kalman_.update_mean<kScalar>(&states_[first], *values);
    }
    start_.next_step();
    hidden_ = start_.hides_value();
  }

  Model model_;
  UnknownStart start_;
  bool hidden_ = start_.hides_value();
  Kalman kalman_;
  Vector states_;  // by path
};

}  // namespace

std::unique_ptr<Forecaster> make_forecaster(const Model& model) {
  return std::make_unique<ArimaForecaster>(model);
}

}  // namespace foretide::arima
