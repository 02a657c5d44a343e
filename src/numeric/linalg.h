// Armadillo, set up for worker threads: it must not print, start threads of its own or touch R.
// Include this header, never <armadillo> or <RcppArmadillo.h>.
#pragma once

#include <ostream>

namespace foretide {

inline std::ostream& silent_stream() {
  thread_local std::ostream stream(nullptr);
  return stream;
}

}  // namespace foretide

#define ARMA_WARN_LEVEL 0
#define ARMA_COUT_STREAM foretide::silent_stream()
#define ARMA_CERR_STREAM foretide::silent_stream()
#define ARMA_DONT_USE_WRAPPER
#define ARMA_DONT_USE_OPENMP
#define ARMA_USE_BLAS
#define ARMA_USE_LAPACK
// RcppExports.cpp sees Armadillo through RcppArmadillo, which uses 32-bit indices. Both must agree.
#define ARMA_32BIT_WORD

#include <armadillo>
