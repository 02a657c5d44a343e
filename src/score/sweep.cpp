#include "score/sweep.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>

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

constexpr auto kByKey = [](const Entry& a, const Entry& b) { return a.key < b.key; };

// A radix sort from the top of the keys' range. It hands each entry to `visit` in order, while its
// bucket is still in the cache, and leaves both arrays as scratch.
template <class Visit>
void visit_sorted(Entry* entries, Entry* spare, std::size_t n, Visit& visit) {
  constexpr std::size_t kFewEntries = 24;
  constexpr std::size_t kMostBuckets = 2048;
  std::uint64_t lowest = ~0ULL;
  std::uint64_t highest = 0;
  if (n <= kFewEntries) {
    std::sort(entries, entries + n, kByKey);
  } else {
    for (std::size_t i = 0; i < n; ++i) {
      lowest = std::min(lowest, entries[i].key);
      highest = std::max(highest, entries[i].key);
    }
  }
  if (lowest >= highest) {
    for (std::size_t i = 0; i < n; ++i) visit(entries[i]);
    return;
  }
  unsigned shift = 0;
  while ((highest - lowest) >> shift >= std::min(n, kMostBuckets)) ++shift;
  const auto bucket = [&](const Entry& entry) { return (entry.key - lowest) >> shift; };
  std::vector<std::size_t> ends(((highest - lowest) >> shift) + 1);
  for (std::size_t i = 0; i < n; ++i) ++ends[bucket(entries[i])];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  for (std::size_t i = 0; i < n; ++i) spare[ends[bucket(entries[i])]++] = entries[i];
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    if (end == start + 1) visit(spare[start]);
    if (end > start + 1) visit_sorted(spare + start, entries + start, end - start, visit);
    start = end;
  }
}

// The rows that count, group after group. `ends` gets where each group stops.
std::vector<Entry> gather(const Ranking& ranking, std::vector<std::size_t>& ends) {
  const Groups& groups = ranking.groups;
  const auto for_each_counted = [&](const auto& visit) {
    for (std::size_t row = 0; row < groups.n_rows; ++row) {
      const double weight = groups.weights == nullptr ? 1.0 : groups.weights[row];
      if (groups.of_row[row] >= 1 && weight > 0.0) visit(row, groups.of_row[row] - 1, weight);
    }
  };
  ends.assign(groups.n_groups, 0);
  for_each_counted([&](std::size_t, std::size_t group, double) { ++ends.at(group); });
  std::vector<Entry> entries(std::reduce(ends.begin(), ends.end()));
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  for_each_counted([&](std::size_t row, std::size_t group, double weight) {
    const double sign = ranking.classes[row] == ranking.event ? 1.0 : -1.0;
    entries[ends[group]++] = {key_of(ranking.scores[row]), sign * weight};
  });
  return entries;
}

struct Counts {
  double hits = 0.0;
  double false_alarms = 0.0;
};

// Calls `step(group, threshold, counts above it, counts that reach it)` for each distinct score.
template <class Step>
void for_each_threshold(const Ranking& ranking, const Step& step) {
  std::vector<std::size_t> ends;
  std::vector<Entry> entries = gather(ranking, ends);
  std::vector<Entry> spare(entries.size());
  std::size_t start = 0;
  for (std::size_t group = 0; group < ends.size(); start = ends[group++]) {
    Counts above;
    Counts reached;
    std::uint64_t key = 0;  // that of a NaN, and so of no entry
    const auto close_threshold = [&] {
      if (key != 0) step(group, score_of(key), above, reached);
      above = reached;
    };
    auto count = [&](const Entry& entry) {
      if (entry.key != key) close_threshold();
      key = entry.key;
      reached.hits += std::max(entry.weight, 0.0);
      reached.false_alarms -= std::min(entry.weight, 0.0);
    };
    visit_sorted(entries.data() + start, spare.data(), ends[group] - start, count);
    close_threshold();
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
