// Maximum likelihood for given orders.
#pragma once

#include <limits>

#include "arima/likelihood.h"

namespace foretide::arima {

struct Estimate {
  Orders orders;
  Minimum minimum;  // over the free parameters
};

// Climbs from the estimate of a model with the same or nearby orders.
Estimate estimate_from(Likelihood& likelihood, const Orders& orders, const Estimate& nearby,
                       double deviance_to_beat = std::numeric_limits<double>::infinity());

// Climbs from several starts, since ARMA likelihoods often have more than one peak.
Estimate estimate_afresh(Likelihood& likelihood, const Orders& orders);

Estimate polish(Likelihood& likelihood, const Estimate& rough);

}  // namespace foretide::arima
