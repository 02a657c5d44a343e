// The random part of sample paths. Each function fills a matrix that has a row for each target and
// a column for each path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "numeric/dense.h"
#include "numeric/linalg.h"
#include "parallel/runner.h"

namespace foretide::paths {

// Standard normal shocks. Rows that are in one of `moments` together have the covariance of their
// `series`: the product of their rows of `loadings`. Other rows are independent.
void draw_shocks(const arma::mat& loadings, const std::vector<Size>& series,
                 const std::vector<std::vector<Size>>& moments, std::uint64_t seed,
                 const Runner& runner, arma::mat& out);

struct Replay {
  std::vector<Size> series;   // of each row; it may lie past those that have scores
  std::vector<Size> horizon;  // of each row, from 0
  arma::vec weights;          // of each origin
  double bandwidth;           // how much of a second origin is added, with a random sign
  bool symmetric;             // whether the first has a random sign too
};

// Each path repeats the `scores` (conformal/series.h) that followed one past origin. At least one
// score must be known.
void replay(const arma::cube& scores, const Replay& request, std::uint64_t seed,
            const Runner& runner, arma::mat& out);

// For each row, in order of series and time.
struct Dependence {
  arma::vec lasting;  // the share of its variance that lasts
  arma::vec holds;    // the correlation of that part with the row before's
  arma::vec echoes;   // the same for the rest
};

// Turns two sets of shocks, the first of them in `out`, into standard normal errors with that
// dependence. Each then goes through the line that joins `shape`, at even steps from -4 to 4.
void join(const arma::mat& lasting_shocks, const Dependence& dependence, const arma::vec& shape,
          const Runner& runner, arma::mat& out);

// Moves each row of `paths` to have its mean in `means`, or leaves it its own where that is NaN. A
// `floored` row ends with nothing below zero, and keeps that mean and what it can of its variance.
void match(const arma::vec& means, const std::vector<bool>& floored, const Runner& runner,
           arma::mat& paths);

}  // namespace foretide::paths
