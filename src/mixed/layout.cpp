#include "mixed/layout.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace foretide::mixed {
namespace {

constexpr Size kMaxColumns = 6000;
// Filtering is dense in a group's columns. These bound its memory, and its work in one pass.
constexpr double kMaxFilterCells = 2e8;
constexpr double kMaxFilterWork = 1e11;

constexpr int kUntouched = -1;
constexpr int kShared = -2;

// Rows without a level form group 0.
struct Partition {
  const int* codes;
  Size n_groups;

  int operator[](Size row) const { return codes == nullptr ? 0 : std::max(codes[row], 0); }
};

// By term and level: the only group that touches the block, or a negative number.
using Owners = std::vector<std::vector<int>>;

Owners find_owners(const Problem& problem, const Partition& partition) {
  Owners owners;
  for (const Term& term : problem.terms) {
    std::vector<int>& owner = owners.emplace_back(term.n_levels, kUntouched);
    if (term.prior == Prior::kFlat) continue;
    for (Size row = 0; row < problem.n_rows; ++row) {
      if (!term.touches(row)) continue;
      int& known = owner[term.level_of(row)];
      known = known == kUntouched || known == partition[row] ? partition[row] : kShared;
    }
  }
  return owners;
}

// Roughly the operations in one factorisation, with an overhead for each group.
double cost_of(const Problem& problem, const Partition& partition) {
  const Owners owners = find_owners(problem, partition);
  std::vector<double> own(partition.n_groups);
  double core = 0.0;
  for (Size k = 0; k < owners.size(); ++k) {
    for (const int owner : owners[k]) (owner < 0 ? core : own[owner]) += problem.terms[k].width;
  }
  double cost = core * core * (core + 200.0);
  for (const double width : own) cost += width * width * (width + 200.0) + 2e4;
  return cost;
}

Partition choose_partition(const Problem& problem) {
  if (problem.state.present()) return {problem.state.group, problem.state.n_groups + 1};
  Partition best{nullptr, 1};
  double least = cost_of(problem, best);
  for (const Term& term : problem.terms) {
    if (term.n_levels == 1) continue;
    const Partition candidate{term.level, term.n_levels + 1};
    const double cost = cost_of(problem, candidate);
    if (cost < least) {
      least = cost;
      best = candidate;
    }
  }
  return best;
}

std::vector<Group> split_rows(const Problem& problem, const Partition& partition) {
  std::vector<Group> groups(partition.n_groups);
  for (Size row = 0; row < problem.n_rows; ++row) groups[partition[row]].rows.push_back(row);
  const auto empty = [](const Group& group) { return group.rows.empty(); };
  groups.erase(std::remove_if(groups.begin(), groups.end(), empty), groups.end());
  return groups;
}

std::vector<Size> levels_touched(const Term& term, const Group& group, std::vector<bool>& seen) {
  std::vector<Size> levels;
  for (const Size row : group.rows) {
    if (!term.touches(row) || seen[term.level_of(row)]) continue;
    seen[term.level_of(row)] = true;
    levels.push_back(term.level_of(row));
  }
  for (const Size level : levels) seen[level] = false;
  std::sort(levels.begin(), levels.end());
  return levels;
}

// `in_core` gives the core's column for each block that is in it.
void place_blocks(const Problem& problem, const Owners& owners, const Owners& in_core,
                  std::vector<bool>& seen, Group& group) {
  std::vector<Block> shared;
  for (Size k = 0; k < problem.terms.size(); ++k) {
    for (const Size level : levels_touched(problem.terms[k], group, seen)) {
      const bool own = owners[k][level] >= 0;
      (own ? group.blocks : shared).push_back({k, level, group.n_own});
      if (own) group.n_own += problem.terms[k].width;
    }
  }
  for (const Block& block : shared) {
    group.blocks.push_back({block.term, block.level, group.width()});
    for (Size j = 0; j < problem.terms[block.term].width; ++j) {
      group.in_core.push_back(in_core[block.term][block.level] + j);
    }
  }
}

std::vector<double> order_in_time(const double* step, std::vector<Group>& groups) {
  std::vector<double> gaps{std::numeric_limits<double>::infinity()};
  std::map<double, std::uint32_t> places;
  const auto earlier = [step](Size a, Size b) { return step[a] < step[b]; };
  for (Group& group : groups) {
    auto& rows = group.rows;
    if (!std::is_sorted(rows.begin(), rows.end(), earlier)) {
      std::stable_sort(rows.begin(), rows.end(), earlier);
    }
    group.gaps.assign(rows.size(), 0);
    for (Size i = 1; i < rows.size(); ++i) {
      const auto [place, is_new] =
          places.try_emplace(step[rows[i]] - step[rows[i - 1]], gaps.size());
      if (is_new) gaps.push_back(place->first);
      group.gaps[i] = place->second;
    }
  }
  return gaps;
}

void check_size(const Problem& problem, const Layout& layout) {
  Size widest = 0;
  double work = 0.0;
  double cells = 0.0;
  const double vectors = 2.0 + problem.state.dimension();
  for (const Group& group : layout.groups) {
    const double size = static_cast<double>(group.rows.size()) * group.width();
    widest = std::max(widest, group.width());
    cells = std::max(cells, problem.state.held ? size : size * vectors);
    work += size * group.width();
  }
  if (problem.state.present() && (cells > kMaxFilterCells || work > kMaxFilterWork)) {
    throw TooLarge{widest};
  }
  if (std::max(widest, layout.core_width) > kMaxColumns) {
    throw TooLarge{std::max(widest, layout.core_width)};
  }
}

}  // namespace

Layout::Layout(const Problem& problem) {
  const Partition partition = choose_partition(problem);
  const Owners owners = find_owners(problem, partition);
  Owners in_core = owners;
  Size most_levels = 0;
  for (Size k = 0; k < owners.size(); ++k) {
    most_levels = std::max(most_levels, owners[k].size());
    for (Size level = 0; level < owners[k].size(); ++level) {
      if (owners[k][level] >= 0) continue;
      in_core[k][level] = static_cast<int>(core_width);
      core.push_back({k, level, core_width});
      core_width += problem.terms[k].width;
    }
  }
  groups = split_rows(problem, partition);
  std::vector<bool> seen(most_levels);
  for (Group& group : groups) place_blocks(problem, owners, in_core, seen, group);
  if (problem.state.present()) gaps = order_in_time(problem.state.step, groups);
  check_size(problem, *this);
}

Design::Design(const Problem& problem) : problem_(problem) {
  for (const Term& term : problem.terms) columns_.emplace_back(term.n_levels);
}

void Design::enter(const Group& group) {
  group_ = &group;
  for (const Block& block : group.blocks) columns_[block.term][block.level] = block.column;
}

const std::vector<Design::Entry>& Design::entries(Size row) {
  entries_.clear();
  for (Size k = 0; k < columns_.size(); ++k) {
    const Term& term = problem_.terms[k];
    if (!term.touches(row)) continue;
    const double* values = term.values_of(row);
    for (Size j = 0; j < term.width; ++j) {
      const double value = values[j * term.n_values];
      if (value != 0.0) entries_.push_back({columns_[k][term.level_of(row)] + j, value});
    }
  }
  return entries_;
}

void Design::fill(Size first, Size last, Matrix& out) const {
  out.reset(last - first, simd::padded(group_->width()));
  for (Size k = 0; k < columns_.size(); ++k) {
    const Term term = problem_.terms[k];
    for (Size i = first; i < last; ++i) {
      const Size row = group_->rows[i];
      if (!term.touches(row)) continue;
      const double* values = term.values_of(row);
      double* cells = out[i - first] + columns_[k][term.level_of(row)];
      for (Size j = 0; j < term.width; ++j) cells[j] = values[j * term.n_values];
    }
  }
}

}  // namespace foretide::mixed
