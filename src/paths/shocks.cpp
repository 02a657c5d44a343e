#include <algorithm>
#include <cmath>

#include "numeric/random.h"
#include "paths/paths.h"

namespace foretide::paths {
namespace {

constexpr Size kPathsPerTask = 64;

// The part of a series' variance that it does not share. Rounding alone is not worth a draw.
std::vector<double> own_deviations(const arma::mat& loadings) {
  std::vector<double> own(loadings.n_rows, 1.0);
  for (Size cell = 0; cell < loadings.n_elem; ++cell) {
    own[cell % own.size()] -= loadings[cell] * loadings[cell];
  }
  for (double& variance : own) variance = variance > 1e-10 ? std::sqrt(variance) : 0.0;
  return own;
}

}  // namespace

void draw_shocks(const arma::mat& loadings, const std::vector<Size>& series,
                 const std::vector<std::vector<Size>>& moments, std::uint64_t seed,
                 const Runner& runner, arma::mat& out) {
  const std::vector<double> own = own_deviations(loadings);
  const Size n_tasks = (out.n_cols + kPathsPerTask - 1) / kPathsPerTask;
  runner.for_each(n_tasks, [&](Size task, const Job& job) {
    Random random(seed, task);
    const Size first = task * kPathsPerTask;
    Matrix factors(std::min(kPathsPerTask, out.n_cols - first), loadings.n_cols), exposure, shared;
    for (const std::vector<Size>& rows : moments) {
      job.checkpoint();
      std::generate_n(factors[0], factors.rows() * factors.cols(), [&] { return random.normal(); });
      exposure.reshape(factors.cols(), rows.size());
      for (Size k = 0; k < exposure.rows(); ++k) {
        for (Size i = 0; i < rows.size(); ++i) exposure[k][i] = loadings.at(series[rows[i]], k);
      }
      multiply(factors, exposure, shared);
      for (Size path = 0; path < factors.rows(); ++path) {
        for (Size i = 0; i < rows.size(); ++i) {
          const double sd = own[series[rows[i]]];
          out.at(rows[i], first + path) = shared[path][i] + (sd > 0.0 ? sd * random.normal() : 0.0);
        }
      }
    }
  });
}

}  // namespace foretide::paths
