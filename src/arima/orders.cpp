#include "arima/orders.h"

#include <cmath>

namespace foretide::arima {
Vector Differencing::polynomial() const {
  Vector impulse(2 * degree() + 1, 0.0);
  impulse[degree()] = 1.0;
  return apply(impulse);
}

Vector Differencing::apply(Vector values) const {
  for (std::size_t pass = 0; pass < count(); ++pass) {
    const std::size_t lag = pass < ordinary ? 1 : period;
    if (values.size() <= lag) return {};
    for (std::size_t t = 0; t + lag < values.size(); ++t) values[t] = values[t + lag] - values[t];
    values.resize(values.size() - lag);
  }
  return values;
}

void to_coefficients(const Orders& orders, const Vector& free, Vector& coefficients) {
  coefficients.resize(free.size());
  std::size_t first = 0;
  for (const Factor factor : kFactors) {
    const double sign = is_moving_average(factor) ? -1.0 : 1.0;
    for (std::size_t k = 0; k < orders.of[factor]; ++k) {
      const double partial = std::sin(free[first + k]);
      reflect(&coefficients[first], k, -partial, 1.0);
      coefficients[first + k] = sign * partial;
    }
    first += orders.of[factor];
  }
}

bool roots_outside(const Orders& orders, const Vector& coefficients, Factor factor, double radius) {
  Vector scaled(orders.of[factor]);
  double power = is_moving_average(factor) ? -1.0 : 1.0;
  for (std::size_t j = 0; j < scaled.size(); ++j) {
    power *= radius;
    scaled[j] = power * coefficients[orders.first(factor) + j];
  }
  for (std::size_t k = scaled.size(); k-- > 0;) {
    const double partial = scaled[k];
    if (!(std::abs(partial) < 1.0)) return false;
    reflect(scaled.data(), k, partial, 1.0 / (1.0 - partial * partial));
  }
  return true;
}

}  // namespace foretide::arima
