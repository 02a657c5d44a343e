#pragma once

#include "arima/arima.h"
#include "arima/sample.h"

namespace foretide::arima {

// Chooses the differences that the settings leave open, from what the regressors do not explain:
// a seasonal one if the season is strong, and then ordinary ones until KPSS no longer rejects.
Differencing choose_differencing(const Grid& grid, const Settings& settings, const Job& job);

}  // namespace foretide::arima
