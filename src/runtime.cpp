#include <Rcpp/Lightest>

#include "numeric/simd.h"

// Returns the width now in use, which is less than `bytes` if the processor lacks that one.
// [[Rcpp::export(rng = false)]]
int limit_vector_bytes(int bytes) {
  foretide::simd::limit_vector_bytes(bytes);
  return static_cast<int>(foretide::simd::vector_bytes());
}
