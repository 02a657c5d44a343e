#include "ranking/elo.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace foretide::ranking {
namespace {

// Solves each player's likelihood equation in turn. Returns the largest relative change.
double sweep(const double* wins, std::vector<double>& strength) {
  const std::size_t n = strength.size();
  double change = 0.0;
  for (std::size_t i = 0; i < n; ++i) {
    double earned = 0.0;
    double conceded = 0.0;
    for (std::size_t j = 0; j < n; ++j) {
      if (j == i) continue;
      const double both = strength[i] + strength[j];
      earned += (wins[i + n * j] + 0.5) * strength[j] / both;
      conceded += (wins[j + n * i] + 0.5) / both;
    }
    change = std::max(change, std::abs(earned / conceded / strength[i] - 1.0));
    strength[i] = earned / conceded;
  }
  return change;
}

}  // namespace

std::vector<double> elo(const double* wins, std::size_t n) {
  constexpr int kMostSweeps = 10000;
  std::vector<double> ratings(n, 1.0);
  for (int i = 0; n > 1 && i < kMostSweeps; ++i) {
    if (sweep(wins, ratings) < 1e-9) break;
  }
  for (double& rating : ratings) rating = 400.0 * std::log10(rating);
  const double mean = std::accumulate(ratings.begin(), ratings.end(), 0.0) / static_cast<double>(n);
  for (double& rating : ratings) rating += 1000.0 - mean;
  return ratings;
}

}  // namespace foretide::ranking
