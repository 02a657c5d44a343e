// A checksum of plain R data that survives saveRDS(), and a change of R version or platform. That
// rules out hashing the serialised bytes.
#include <Rcpp/Lightest>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace {

class Checksum {
 public:
  void add(SEXP x) {
    switch (TYPEOF(x)) {
      case LGLSXP:
        return add_each(LOGICAL_RO(x), x, [](int value) { return value; });
      case INTSXP:
        return add_each(INTEGER_RO(x), x, [](int value) { return value; });
      case REALSXP:
        return add_each(REAL_RO(x), x, leading_bits);
      case RAWSXP:
        return add_each(RAW_RO(x), x, [](Rbyte value) { return value; });
      case STRSXP:
        // Text may be re-encoded on loading, so only what is missing counts.
        return add_each(STRING_PTR_RO(x), x, [](SEXP text) { return text == NA_STRING; });
      case VECSXP:
        mix(Rf_xlength(x));
        for (R_xlen_t i = 0; i < Rf_xlength(x); ++i) add(VECTOR_ELT(x, i));
        return add(Rf_getAttrib(x, R_NamesSymbol));
      default:
        return mix(x == R_NilValue);
    }
  }

  // 53 bits fit a double.
  double value() const { return static_cast<double>(state_ >> 11U); }

 private:
  // Text formats drop a double's last bits, and platforms disagree on those of a NaN.
  static std::uint32_t leading_bits(double value) {
    const float rounded = std::isnan(value) ? HUGE_VALF : static_cast<float>(value) + 0.0F;
    std::uint32_t bits = 0;
    std::memcpy(&bits, &rounded, sizeof bits);
    return bits;
  }

  template <class T, class ToBits>
  void add_each(const T* values, SEXP x, const ToBits& to_bits) {
    const R_xlen_t n = Rf_xlength(x);
    mix(n * 32 + TYPEOF(x));
    for (R_xlen_t i = 0; i < n; ++i) mix(static_cast<std::uint32_t>(to_bits(values[i])));
    add(Rf_getAttrib(x, R_DimSymbol));
  }

  // FNV-1a, a word at a time, with Fibonacci hashing's multiplier.
  void mix(std::uint64_t word) { state_ = (state_ ^ word) * 0x9E3779B97F4A7C15ULL; }

  std::uint64_t state_ = 1;
};

}  // namespace

// [[Rcpp::export(rng = false)]]
double checksum(const Rcpp::List& parts) {
  Checksum sum;
  sum.add(parts);
  return sum.value();
}
