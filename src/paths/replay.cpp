#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "numeric/random.h"
#include "paths/paths.h"

namespace foretide::paths {
namespace {

constexpr int kStandIns = 5;

class Record {
 public:
  Record(const arma::cube& scores, const arma::vec& weights)
      : scores_(scores), cumulative_(weights.n_elem) {
    std::partial_sum(weights.begin(), weights.end(), cumulative_.begin());
    std::copy_if(scores.begin(), scores.end(), std::back_inserter(known_),
                 [](double score) { return !std::isnan(score); });
  }

  Size draw_origin(Random& random) const {
    const double share = random.uniform() * cumulative_.back();
    return std::upper_bound(cumulative_.begin(), cumulative_.end() - 1, share) -
           cumulative_.begin();
  }

  // Where a series has no score from the origin, another series and origin stand in for it. They
  // follow from `seed` and the series, so its rows agree on them. Failing that, any score will do.
  double score(Size series, Size origin, Size horizon, std::uint64_t seed) const {
    if (series < scores_.n_rows) {
      const double own = scores_.at(series, origin + horizon, horizon);
      if (!std::isnan(own)) return own;
    }
    Random random(seed, series);
    for (int attempt = 0; attempt < kStandIns; ++attempt) {
      const Size donor = random.below(scores_.n_rows);
      const double lent = scores_.at(donor, draw_origin(random) + horizon, horizon);
      if (!std::isnan(lent)) return lent;
    }
    return known_[Random(random.bits(), horizon).below(known_.size())];
  }

 private:
  const arma::cube& scores_;
  std::vector<double> cumulative_;
  std::vector<double> known_;
};

}  // namespace

void replay(const arma::cube& scores, const Replay& request, std::uint64_t seed,
            const Runner& runner, arma::mat& out) {
  const Record record(scores, request.weights);
  runner.for_each(out.n_cols, [&](Size path, const Job& /*job*/) {
    Random random(seed, path);
    const auto sign = [&] { return random.below(2) == 0 ? -1.0 : 1.0; };
    for (const double share : {request.symmetric ? sign() : 1.0, request.bandwidth * sign()}) {
      const Size origin = record.draw_origin(random);
      const std::uint64_t stand_ins = random.bits();
      for (Size row = 0; row < out.n_rows; ++row) {
        out.at(row, path) +=
            share * record.score(request.series[row], origin, request.horizon[row], stand_ins);
      }
    }
  });
}

}  // namespace foretide::paths
