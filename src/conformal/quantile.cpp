#include "conformal/quantile.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace foretide::conformal {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// 20 * 0.95 must count as 19, whichever way the product was rounded.
double mass_needed(double total, double p) { return total * p * (1.0 - 1e-12); }

template <class Iterator>
double total_weight(Iterator first, Iterator last) {
  return std::accumulate(first, last, 0.0,
                         [](double sum, const Score& score) { return sum + score.weight; });
}

}  // namespace

double order_statistic(std::vector<double>& values, double p) {
  const auto n = static_cast<double>(values.size());
  const double rank = std::max(1.0, std::ceil(mass_needed(n + 1.0, p)));
  if (rank > n) return kInfinity;
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(rank) - 1;
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

double weighted_quantile(std::vector<Score>& scores, double p) {
  auto first = scores.begin();
  auto last = scores.end();
  double within = total_weight(first, last);
  double needed = mass_needed(within + 1.0, p);
  if (scores.empty() || needed > within) return kInfinity;
  while (last - first > 1) {
    // Cutting near where equal weights would put the answer leaves little for the next round.
    const double share = needed / within;
    const double cut = std::clamp(share + (share > 0.5 ? -0.03 : 0.03), 0.05, 0.95);
    const auto offset = static_cast<std::ptrdiff_t>(cut * static_cast<double>(last - first));
    const auto middle = first + std::max<std::ptrdiff_t>(1, offset);
    std::nth_element(first, middle, last,
                     [](const Score& a, const Score& b) { return a.value < b.value; });
    const double below = total_weight(first, middle);
    if (below >= needed) {
      last = middle;
      within = below;
    } else {
      first = middle;
      needed -= below;
      within = std::max(within - below, needed);
    }
  }
  return first->value;
}

GrowingPool::GrowingPool(const std::vector<Score>& candidates)
    : sorted_(candidates.size()),
      rank_(candidates.size()),
      tree_(candidates.size() + 1),
      lowest_(candidates.size()) {
  std::vector<std::pair<double, std::size_t>> order(candidates.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = {candidates[i].value, i};
  std::sort(order.begin(), order.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    sorted_[rank] = order[rank].first;
    rank_[order[rank].second] = rank;
  }
  while (2 * top_bit_ < tree_.size()) top_bit_ *= 2;
}

void GrowingPool::add(std::size_t candidate, double weight) {
  const std::size_t rank = rank_[candidate];
  for (std::size_t node = rank + 1; node < tree_.size(); node += node & (~node + 1)) {
    tree_[node] += weight;
  }
  lowest_ = std::min(lowest_, rank);
  highest_ = std::max(highest_, rank);
  total_ += weight;
  ++size_;
}

double GrowingPool::quantile(double p, double weight_to_come) const {
  double needed = mass_needed(total_ + weight_to_come, p);
  std::size_t rank = 0;
  for (std::size_t bit = top_bit_; bit > 0; bit /= 2) {
    if (rank + bit < tree_.size() && tree_[rank + bit] < needed) {
      rank += bit;
      needed -= tree_[rank];
    }
  }
  return sorted_[std::clamp(rank, lowest_, highest_)];
}

}  // namespace foretide::conformal
