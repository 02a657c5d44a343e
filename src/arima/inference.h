// Standard errors and the check of the residuals.
#pragma once

#include "arima/arima.h"
#include "arima/likelihood.h"

namespace foretide::arima {

struct StandardErrors {
  Vector arma;
  Vector regression;  // of the sample's kept columns
};

// From the observed information of all coefficients together, if `thorough` and that is positive
// definite, and otherwise from Gauss-Newton's. NaN where both are singular.
StandardErrors standard_errors(Likelihood& likelihood, const Orders& orders, const Vector& arma,
                               bool thorough);

// `errors` are those of the schedule's steps that count. Lags are in time, across any gaps.
LjungBox ljung_box(const Vector& errors, const Schedule& schedule, const Orders& orders);

}  // namespace foretide::arima
