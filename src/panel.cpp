#include <Rcpp/Lightest>
#include <algorithm>

#include "panel/places.h"

using namespace foretide;

namespace {

panel::Places as_places(const Rcpp::IntegerVector& series, const Rcpp::NumericVector& place,
                        const Rcpp::IntegerVector& sorted) {
  const R_xlen_t n = series.size();
  const auto is_row = [n](int row) { return row >= 1 && row <= n; };
  if (place.size() != n || sorted.size() != n ||
      !std::all_of(sorted.begin(), sorted.end(), is_row)) {
    Rcpp::stop("order of the rows");
  }
  return {static_cast<std::size_t>(n), series.begin(), place.begin(), sorted.begin()};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector panel_gaps(const Rcpp::IntegerVector& series, const Rcpp::NumericVector& place,
                               const Rcpp::IntegerVector& sorted) {
  Rcpp::NumericVector gaps(Rcpp::no_init(series.size()));
  panel::gaps(as_places(series, place, sorted), gaps.begin());
  return gaps;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector panel_earlier_rows(const Rcpp::IntegerVector& series,
                                       const Rcpp::NumericVector& place,
                                       const Rcpp::IntegerVector& sorted, double back) {
  Rcpp::IntegerVector rows(series.size(), NA_INTEGER);
  panel::earlier_rows(as_places(series, place, sorted), back, rows.begin());
  return rows;
}
