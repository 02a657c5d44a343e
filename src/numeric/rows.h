#pragma once

#include <algorithm>
#include <cstddef>

#include "numeric/linalg.h"
#include "parallel/runner.h"

namespace foretide {

// Calls `visit(row)` for each of `n_rows`, in tasks large enough to be worth handing out.
template <class Visit>
void for_each_row(const Runner& runner, arma::uword n_rows, const Visit& visit) {
  constexpr arma::uword kRowsInTask = 64;
  runner.for_each((n_rows + kRowsInTask - 1) / kRowsInTask, [&](std::size_t task, const Job& job) {
    const auto first = static_cast<arma::uword>(task) * kRowsInTask;
    for (arma::uword row = first; row < std::min(n_rows, first + kRowsInTask); ++row) {
      job.checkpoint();
      visit(row);
    }
  });
}

}  // namespace foretide
