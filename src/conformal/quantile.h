// The quantiles that conformal prediction takes of its scores. Each counts the score still to come
// as infinite, which is what makes coverage hold in finite samples.
#pragma once

#include <cstddef>
#include <vector>

namespace foretide::conformal {

// Order statistic ceil((n + 1) p) of `values`, which it reorders; infinite if that exceeds n.
double order_statistic(std::vector<double>& values, double p);

struct Score {
  double value;
  double weight;  // that of the score to come is 1
};

// The same with weights: the least value with a share `p` of all the weight at or below it.
double weighted_quantile(std::vector<Score>& scores, double p);

// Weighted quantiles of a set that grows, out of values that are all known beforehand. Each
// operation takes O(log n), in a Fenwick tree over their ranks.
class GrowingPool {
 public:
  explicit GrowingPool(const std::vector<Score>& candidates);

  void add(std::size_t candidate, double weight);
  std::size_t size() const { return size_; }

  // Stays within the values added so far, whatever `p` is.
  double quantile(double p, double weight_to_come) const;

 private:
  std::vector<double> sorted_;
  std::vector<std::size_t> rank_;
  std::vector<double> tree_;
  std::size_t top_bit_ = 1;
  std::size_t size_ = 0;
  std::size_t lowest_;
  std::size_t highest_ = 0;
  double total_ = 0.0;
};

}  // namespace foretide::conformal
