#include <algorithm>
#include <cmath>

#include "paths/paths.h"

namespace foretide::paths {
namespace {

// The threshold only sets the variance, which need not be met exactly.
constexpr int kBisections = 14;
// A spread that dwarfs the mean would otherwise leave a few huge draws among zeros.
constexpr double kLeastShareAbove = 0.1;
// Rows are read in blocks, since the paths of one row lie far apart in memory.
constexpr Size kBlock = 64;

struct Sums {
  double values = 0.0;
  double squares = 0.0;
};

Sums sums_above(const arma::vec& draws, double threshold) {
  Sums sums;
  for (const double draw : draws) {
    const double excess = std::max(draw - threshold, 0.0);
    sums.values += excess;
    sums.squares += excess * excess;
  }
  return sums;
}

// Makes the draws c max(0, x - t), with the mean and the mean square that they had. The second over
// the square of the first does not depend on c, and rises with t.
void censor(arma::vec& draws, double mean) {
  const double n = static_cast<double>(draws.n_elem);
  const double wanted = arma::dot(draws, draws) / (n * n * mean * mean);
  double low = 0.0;
  arma::vec ranked = draws;
  double* const cut = ranked.end() - 1 - static_cast<Size>(kLeastShareAbove * n);
  std::nth_element(ranked.begin(), cut, ranked.end());
  double high = std::max(*cut, 0.0);
  for (int i = 0; i < kBisections; ++i) {
    const double middle = (low + high) / 2.0;
    const Sums sums = sums_above(draws, middle);
    (sums.squares < wanted * sums.values * sums.values ? low : high) = middle;
  }
  const double scale = n * mean / sums_above(draws, low).values;
  draws.transform([=](double draw) { return scale * std::max(draw - low, 0.0); });
}

void match_row(arma::vec& draws, double wanted, bool floored) {
  const double own = arma::mean(draws);
  const double mean = std::isnan(wanted) ? own : wanted;
  if (!std::isfinite(own + mean)) {
    if (floored) draws.transform([](double draw) { return draw < 0.0 ? 0.0 : draw; });
  } else if (floored && mean <= 0.0) {
    draws.zeros();
  } else if (floored && own > 0.0 && draws.min() >= 0.0) {
    draws *= mean / own;
  } else {
    draws += mean - own;
    if (floored && draws.min() < 0.0) censor(draws, mean);
  }
}

}  // namespace

void match(const arma::vec& means, const std::vector<bool>& floored, const Runner& runner,
           arma::mat& paths) {
  runner.for_each((paths.n_rows + kBlock - 1) / kBlock, [&](Size block, const Job& /*job*/) {
    const Size first = block * kBlock;
    const Size last = std::min<Size>(first + kBlock, paths.n_rows) - 1;
    arma::mat rows = paths.rows(first, last).t();
    for (Size row = first; row <= last; ++row) {
      arma::vec draws = rows.unsafe_col(row - first);
      match_row(draws, means[row], floored[row]);
    }
    paths.rows(first, last) = rows.t();
  });
}

}  // namespace foretide::paths
