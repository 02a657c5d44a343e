// Seasonal decomposition and the tests built on it. Series are on a regular grid, NaN in the gaps,
// and observed at both ends.
#pragma once

#include <cstddef>

#include "numeric/small_matrix.h"

namespace foretide {

// Fills each gap with the usual seasonal pattern plus a straight line between its ends.
Vector fill_gaps(const Vector& y, std::size_t period);

// The share of the detrended series' variance that its season explains, from 0 to 1. The season may
// drift: it comes from STL (Cleveland and others, 1990) with a window of 11 periods.
double seasonal_strength(const Vector& y, std::size_t period);

// The KPSS statistic against a constant level. Missing values are closed up. NaN if y is constant.
double kpss_statistic(const Vector& y);

}  // namespace foretide
