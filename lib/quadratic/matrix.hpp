#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "lib/bounds/kernels.hpp"

/// The dense algebra of the quadratic bounds. All of it is plain floating point, in an order that does not depend on
/// the processor. Whoever rests a proof on it pays for the rounding.
namespace lpcheck::quadratic {

/// Column by column. Each column is followed by spare numbers up to a whole block of lanes.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) { reset(rows, columns); }
  static Matrix identity(std::size_t size);

  /// To zeros, in the memory that it has.
  void reset(std::size_t rows, std::size_t columns);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] double& operator()(std::size_t row, std::size_t column) { return numbers_[column * stride_ + row]; }
  [[nodiscard]] double operator()(std::size_t row, std::size_t column) const {
    return numbers_[column * stride_ + row];
  }
  [[nodiscard]] std::span<double> column(std::size_t j) { return {numbers_.data() + j * stride_, rows_}; }
  [[nodiscard]] std::span<const double> column(std::size_t j) const { return {numbers_.data() + j * stride_, rows_}; }

  [[nodiscard]] Matrix transposed() const;
  /// Copies the lower triangle of a square matrix to the upper.
  void mirror();

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t stride_ = 0;
  std::vector<double> numbers_;
};

/// Some columns of a matrix, down to a row. Any further rows in their last block of lanes must be zero.
struct Block {
  const double* numbers;
  std::size_t stride;
  std::size_t rows;
  std::size_t columns;

  // NOLINTNEXTLINE(google-explicit-constructor): a matrix is a block of itself
  Block(const Matrix& whole) : Block(whole, whole.rows(), 0, whole.columns()) {}
  Block(const Matrix& matrix, std::size_t height, std::size_t first_column, std::size_t width)
      : numbers(matrix.column(first_column).data()), stride(matrix.stride()), rows(height), columns(width) {}
};

// Each adds to the first rows and columns of `out`.

/// left × right
void add_times(Block left, Block right, Matrix& out);
/// left × rightᵀ
void add_times_transposed(Block left, Block right, Matrix& out);
/// The same, where that is symmetric and only its lower triangle is wanted.
void add_lower_product(Block left, Block right, Matrix& out);

double dot(std::span<const double> a, std::span<const double> b);
double absolute_sum(std::span<const double> a);
/// to += factor × from
void add_scaled(double factor, std::span<const double> from, std::span<double> to);
/// matrix × x
std::vector<double> times(Block matrix, std::span<const double> x);
/// The sum of the sizes in each row.
std::vector<double> absolute_row_sums(const Matrix& matrix);

/// Cholesky's factorisation, in place. The top square's lower triangle is that of a symmetric A, and becomes that of L,
/// with L Lᵀ = A. Any rows B below it become B L⁻ᵀ. False if A is not positive definite, as far as doubles can tell.
///
/// If it succeeds, L Lᵀ differs from A in each entry by at most n + 8 roundings of that entry of |L| |L|ᵀ, and likewise
/// for B (Higham, Accuracy and Stability of Numerical Algorithms, 2002, theorems 10.3 and 8.5).
bool factorise(Matrix& matrix);
/// Each takes the top square of a factorised matrix. x becomes L⁻¹ x, or L⁻ᵀ x.
void solve_lower(const Matrix& factor, std::span<double> x);
void solve_upper(const Matrix& factor, std::span<double> x);
/// X becomes X L⁻¹.
void divide_by_lower(Matrix& x, const Matrix& factor);

}  // namespace lpcheck::quadratic
