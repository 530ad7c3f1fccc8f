#pragma once

#include <cstddef>
#include <span>

/// The loops over the coefficients of affine forms. Every row's length is a multiple of kRowStep. The results have the
/// same bits on every processor.
namespace lpcheck::reach {

inline constexpr std::size_t kRowStep = 4;
inline std::size_t padded(std::size_t length) { return (length + kRowStep - 1) / kRowStep * kRowStep; }

using Row = std::span<const double>;

/// Writes a x + b y, where the shorter row goes on with zeros. Gives the sum of the sizes of the results.
double combine_rows(double* out, double a, Row x, double b, Row y);
double sum_of_sizes(Row x);
/// The sum of the sizes of a weighted sum of rows, which lie one after another in `matrix`.
double size_of_combination(std::span<const double> weights, const double* matrix, std::size_t length);

}  // namespace lpcheck::reach
