// Conversions that every binding shares. Only bindings include this; the core never sees R.
#pragma once

#include <Rcpp/Lightest>
#include <stdexcept>
#include <vector>

#include "parallel/runner.h"

namespace foretide {

// A stored fit may have been edited, and the core trusts its input.
inline void require(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

// `runtime` comes from new_runtime() in R/runtime.R.
inline Runner as_runner(const Rcpp::List& runtime) {
  const Rcpp::Function report = runtime["report"];
  return {Rcpp::as<std::size_t>(runtime["threads"]), [report](std::size_t done, std::size_t total) {
            Rcpp::checkUserInterrupt();
            report(static_cast<double>(done), static_cast<double>(total));
          }};
}

// Numbers that R counts from 1 to `last`, as indices.
inline std::vector<std::size_t> from_zero(const Rcpp::IntegerVector& numbers, R_xlen_t last) {
  std::vector<std::size_t> indices;
  indices.reserve(numbers.size());
  for (const int number : numbers) {
    require(number >= 1 && number <= last, "an index");
    indices.push_back(number - 1);
  }
  return indices;
}

}  // namespace foretide
