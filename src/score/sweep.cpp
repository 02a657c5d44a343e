#include "score/sweep.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <utility>

namespace foretide::score {
namespace {

struct Entry {
  std::uint64_t key;  // rises as the score falls
  double weight;      // negative unless the row is an event
};

// Flipping all but the sign of a positive double makes its bits sort in falling order. The flip
// undoes itself.
std::uint64_t flip(std::uint64_t bits) { return bits >> 63U != 0 ? bits : bits ^ (~0ULL >> 1U); }

std::uint64_t key_of(double score) {
  const double one_zero = score + 0.0;  // -0 ties with 0
  std::uint64_t bits = 0;
  std::memcpy(&bits, &one_zero, sizeof bits);
  return flip(bits);
}

double score_of(std::uint64_t key) {
  const std::uint64_t bits = flip(key);
  double score = 0.0;
  std::memcpy(&score, &bits, sizeof score);
  return score;
}

// Cuts the range of the keys that it is shown into buckets of equal width.
class Buckets {
 public:
  void cover(std::uint64_t key) {
    lowest_ = std::min(lowest_, key);
    highest_ = std::max(highest_, key);
  }

  // Returns how many there are, which is at most `most` or 2.
  std::size_t cut(std::size_t most) {
    if (lowest_ >= highest_) return 1;
    while (of(highest_) >= std::max<std::size_t>(most, 2)) ++shift_;
    return of(highest_) + 1;
  }

  std::size_t of(std::uint64_t key) const { return (key - lowest_) >> shift_; }

 private:
  std::uint64_t lowest_ = ~0ULL;
  std::uint64_t highest_ = 0;
  unsigned shift_ = 0;
};

constexpr std::size_t kMostBuckets = 8192;

void counts_to_starts(std::vector<std::size_t>& counts) {
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), std::size_t{0});
}

// A radix sort that stops at buckets of a few entries, which it leaves in any order.
void sort_roughly(Entry* entries, std::size_t n, std::vector<Entry>& spare) {
  constexpr std::size_t kFewEntries = 16;
  if (n <= kFewEntries) return;
  Buckets buckets;
  for (std::size_t i = 0; i < n; ++i) buckets.cover(entries[i].key);
  std::vector<std::size_t> ends(buckets.cut(std::min(4 * n, kMostBuckets)));
  if (ends.size() == 1) return;
  for (std::size_t i = 0; i < n; ++i) ++ends[buckets.of(entries[i].key)];
  counts_to_starts(ends);
  spare.assign(entries, entries + n);
  for (const Entry& entry : spare) entries[ends[buckets.of(entry.key)]++] = entry;
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    if (end - start > kFewEntries) sort_roughly(entries + start, end - start, spare);
    start = end;
  }
}

void sort_entries(Entry* entries, std::size_t n, std::vector<Entry>& spare) {
  sort_roughly(entries, n, spare);
  for (std::size_t i = 1; i < n; ++i) {
    const Entry entry = entries[i];
    std::size_t place = i;
    for (; place > 0 && entry.key < entries[place - 1].key; --place)
      entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

// The rows that count, by group and then by bucket, so that each bucket is sorted in the cache.
struct Dealt {
  std::vector<Entry> entries;
  std::vector<std::size_t> ends;
  std::size_t buckets_in_group = 0;
};

Dealt deal(const Ranking& ranking) {
  const Groups& groups = ranking.groups;
  const auto for_each_counted = [&](const auto& visit) {
    for (std::size_t row = 0; row < groups.n_rows; ++row) {
      const double weight = groups.weights == nullptr ? 1.0 : groups.weights[row];
      if (groups.of_row[row] >= 1 && weight > 0.0) visit(row, key_of(ranking.scores[row]), weight);
    }
  };
  Buckets buckets;
  for_each_counted([&](std::size_t, std::uint64_t key, double) { buckets.cover(key); });
  const std::size_t n_buckets =
      buckets.cut(std::min(groups.n_rows / 512, kMostBuckets) / (groups.n_groups / 2 + 1));
  const auto place = [&](std::size_t row, std::uint64_t key) {
    return (groups.of_row[row] - 1) * n_buckets + buckets.of(key);
  };
  std::vector<std::size_t> ends(groups.n_groups * n_buckets);
  for_each_counted([&](std::size_t row, std::uint64_t key, double) { ++ends.at(place(row, key)); });
  std::vector<Entry> entries(std::reduce(ends.begin(), ends.end()));
  counts_to_starts(ends);
  for_each_counted([&](std::size_t row, std::uint64_t key, double weight) {
    const double sign = 2.0 * static_cast<double>(ranking.classes[row] == ranking.event) - 1.0;
    entries[ends[place(row, key)]++] = {key, sign * weight};
  });
  return {std::move(entries), std::move(ends), n_buckets};
}

struct Counts {
  double hits = 0.0;
  double false_alarms = 0.0;
};

// Calls `step(group, threshold, counts above it, counts that reach it)` for each distinct score.
template <class Step>
void for_each_threshold(const Ranking& ranking, const Step& step) {
  Dealt dealt = deal(ranking);
  std::vector<Entry> spare;
  Counts above;
  std::size_t start = 0;
  for (std::size_t bucket = 0; bucket < dealt.ends.size(); start = dealt.ends[bucket++]) {
    Entry* entries = dealt.entries.data() + start;
    const std::size_t n = dealt.ends[bucket] - start;
    sort_entries(entries, n, spare);
    const std::size_t group = bucket / dealt.buckets_in_group;
    if (bucket % dealt.buckets_in_group == 0) above = {};
    Counts reached = above;
    for (std::size_t i = 0; i < n; ++i) {
      const double hit = (entries[i].weight + std::abs(entries[i].weight)) / 2.0;
      reached.hits += hit;
      reached.false_alarms += hit - entries[i].weight;
      if (i + 1 < n && entries[i + 1].key == entries[i].key) continue;
      step(group, score_of(entries[i].key), above, reached);
      above = reached;
    }
  }
}

}  // namespace

Sweep sweep(const Ranking& ranking) {
  Sweep result;
  for_each_threshold(ranking, [&](std::size_t group, double threshold, Counts, Counts reached) {
    result.group.push_back(static_cast<int>(group) + 1);
    result.threshold.push_back(threshold);
    result.hits.push_back(reached.hits);
    result.false_alarms.push_back(reached.false_alarms);
  });
  return result;
}

Areas areas(const Ranking& ranking) {
  const std::size_t n_groups = ranking.groups.n_groups;
  Areas result{std::vector<double>(n_groups), std::vector<double>(n_groups)};
  std::vector<Counts> totals(n_groups);
  for_each_threshold(ranking, [&](std::size_t group, double, Counts above, Counts reached) {
    result.roc_auc[group] +=
        (reached.false_alarms - above.false_alarms) * (reached.hits + above.hits) / 2.0;
    result.average_precision[group] +=
        (reached.hits - above.hits) * reached.hits / (reached.hits + reached.false_alarms);
    totals[group] = reached;
  });
  for (std::size_t group = 0; group < n_groups; ++group) {
    result.roc_auc[group] /= totals[group].hits * totals[group].false_alarms;
    result.average_precision[group] /= totals[group].hits;
  }
  return result;
}

}  // namespace foretide::score
