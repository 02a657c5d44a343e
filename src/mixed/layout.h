// Splits the rows into groups. Coefficients that only one group touches are eliminated within it,
// and the rest form one dense core.
#pragma once

#include <cstdint>
#include <vector>

#include "mixed/problem.h"
#include "numeric/lanes.h"

namespace foretide::mixed {

// Thrown before any heavy work, when a dense matrix would be too large.
struct TooLarge {
  Size columns;
};

// One level of one term, and its first column in some matrix.
struct Block {
  Size term;
  Size level;
  Size column;
};

struct Group {
  // In time order, where there is a state.
  std::vector<std::uint32_t> rows;
  // For each row, the place in Layout::gaps of the time since the row before.
  std::vector<std::uint32_t> gaps;
  // Its own blocks, then those of the core that it touches. The outcome is last.
  std::vector<Block> blocks;
  Size n_own = 0;
  // Where each column after its own lies in the core.
  std::vector<Size> in_core;

  Size width() const { return n_own + in_core.size(); }
};

struct Layout {
  explicit Layout(const Problem& problem);

  std::vector<Group> groups;
  std::vector<Block> core;
  Size core_width = 0;
  // The distinct gaps, in steps. The first is infinite, and comes before each group's first row.
  std::vector<double> gaps;
};

// Reads the rows of the design matrix in the columns of one group at a time.
class Design {
 public:
  struct Entry {
    Size column;
    double value;
  };

  explicit Design(const Problem& problem);

  void enter(const Group& group);

  // The cells of a row that are not zero.
  const std::vector<Entry>& entries(Size row);

  // The group's rows `first` to `last`, padded with zeros to whole vectors.
  void fill(Size first, Size last, Matrix& out) const;

 private:
  const Problem& problem_;
  const Group* group_ = nullptr;
  // By term and level.
  std::vector<std::vector<Size>> columns_;
  std::vector<Entry> entries_;
};

}  // namespace foretide::mixed
