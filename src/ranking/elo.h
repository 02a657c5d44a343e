#pragma once

#include <cstddef>
#include <vector>

namespace foretide::ranking {

// Elo ratings, with a mean of 1000, from the Bradley-Terry model at its maximum likelihood.
// `wins[i + n * j]` is how often i beat j. Each pair is given one more game, drawn, so that a
// player who never loses has a finite rating.
std::vector<double> elo(const double* wins, std::size_t n);

}  // namespace foretide::ranking
