#include <algorithm>
#include <cmath>

#include "paths/paths.h"

namespace foretide::paths {
namespace {

constexpr double kReach = 4.0;

arma::vec complement(const arma::vec& correlations) {
  return arma::sqrt(1.0 - arma::square(correlations));
}

}  // namespace

void join(const arma::mat& lasting_shocks, const Dependence& dependence, const arma::vec& shape,
          const Runner& runner, arma::mat& out) {
  const arma::vec of_lasting = arma::sqrt(dependence.lasting);
  const arma::vec of_passing = complement(of_lasting);
  const arma::vec new_lasting = complement(dependence.holds);
  const arma::vec new_passing = complement(dependence.echoes);
  const double last = shape.n_elem - 1.0;
  runner.for_each(out.n_cols, [&](Size path, const Job& /*job*/) {
    double lasting = 0.0, passing = 0.0;
    for (Size row = 0; row < out.n_rows; ++row) {
      lasting = dependence.holds[row] * lasting + new_lasting[row] * lasting_shocks.at(row, path);
      passing = dependence.echoes[row] * passing + new_passing[row] * out.at(row, path);
      const double z = of_lasting[row] * lasting + of_passing[row] * passing;
      const double place = std::clamp((z / kReach + 1.0) / 2.0 * last, 0.0, last);
      const Size left = std::min<Size>(static_cast<Size>(place), shape.n_elem - 2);
      out.at(row, path) = shape[left] + (place - left) * (shape[left + 1] - shape[left]);
    }
  });
}

}  // namespace foretide::paths
