#include "lib/quadratic/matrix.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "lib/network/product.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck::quadratic {
namespace {

/// A multiple of both sides of add_product()'s tile.
constexpr std::size_t kPanelWidth = 24;

template <typename Term>
double sum_in_lanes(std::size_t count, const Term& term) {
  return with_widest_vectors([=] {
    std::array<double, 2 * kLaneBlock> sums{};
    for_each_in_lanes<2 * kLaneBlock>(count, [&](std::size_t lane, std::size_t i) { sums[lane] += term(i); });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  });
}

/// The columns from `first` up to `end`, from which all earlier ones are already subtracted.
bool factorise_panel(Matrix& matrix, std::size_t first, std::size_t end) {
  return with_widest_vectors([=, all = matrix.column(0).data(), stride = matrix.stride()] {
    for (std::size_t j = first; j < end; ++j) {
      double* const pivots = all + j * stride;
      const std::size_t top = j / kLaneBlock * kLaneBlock;
      if (!(pivots[j] > 0)) return false;
      const double inverse = 1 / std::sqrt(pivots[j]);
      std::fill(pivots + top, pivots + j, 0.0);
      for (std::size_t row = top; row < stride; row += kLaneBlock) {
        std::array<double, kLaneBlock> lanes{};
        for (std::size_t lane = 0; lane < kLaneBlock; ++lane) lanes[lane] = pivots[row + lane] * inverse;
        std::ranges::copy(lanes, pivots + row);
      }
      for (std::size_t k = j + 1; k < end; ++k) {
        const double factor = pivots[k];
        double* const later = all + k * stride;
        for (std::size_t row = k / kLaneBlock * kLaneBlock; row < stride; row += kLaneBlock) {
          std::array<double, kLaneBlock> lanes{};
          for (std::size_t lane = 0; lane < kLaneBlock; ++lane)
            lanes[lane] = later[row + lane] - factor * pivots[row + lane];
          std::ranges::copy(lanes, later + row);
        }
      }
    }
    return true;
  });
}

}  // namespace

Matrix Matrix::identity(std::size_t size) {
  Matrix matrix(size, size);
  for (std::size_t i = 0; i < size; ++i) matrix(i, i) = 1;
  return matrix;
}

void Matrix::reset(std::size_t rows, std::size_t columns) {
  rows_ = rows;
  columns_ = columns;
  stride_ = round_up_to_lanes(rows);
  // Columns that lie a power of two apart would compete for a few sets of the cache.
  constexpr std::size_t kAliasingStride = 64;
  if (stride_ > 0 && stride_ % kAliasingStride == 0) stride_ += kLaneBlock;
  numbers_.assign(stride_ * columns, 0);
}

Matrix Matrix::transposed() const {
  Matrix other(columns_, rows_);
  for (std::size_t j = 0; j < columns_; ++j) {
    for (std::size_t i = 0; i < rows_; ++i) other(j, i) = (*this)(i, j);
  }
  return other;
}

void Matrix::mirror() {
  for (std::size_t j = 0; j < columns_; ++j) {
    for (std::size_t i = j + 1; i < columns_; ++i) (*this)(j, i) = (*this)(i, j);
  }
}

void add_times(Block left, Block right, Matrix& out) {
  add_product<double>({round_up_to_lanes(left.rows), left.columns, right.columns}, {out.column(0).data(), out.stride()},
                      {left.numbers, left.stride}, {right.numbers, right.stride});
}

void add_times_transposed(Block left, Block right, Matrix& out) {
  add_product<double>({round_up_to_lanes(left.rows), left.columns, right.rows}, {out.column(0).data(), out.stride()},
                      {left.numbers, left.stride}, {right.numbers, 1, right.stride});
}

void add_lower_product(Block left, Block right, Matrix& out) {
  // A band of rows stays in the cache while it meets all the columns up to its diagonal.
  constexpr std::size_t kBand = 4 * kLaneBlock;
  constexpr std::size_t kTermsAtOnce = 128;
  const std::size_t rows = round_up_to_lanes(left.rows);
  for (std::size_t term = 0; term < left.columns; term += kTermsAtOnce) {
    for (std::size_t end = rows; end > 0; end -= std::min(end, kBand)) {
      const std::size_t top = end - std::min(end, kBand);
      add_product<double>({end - top, std::min(kTermsAtOnce, left.columns - term), std::min(end, right.rows)},
                          {out.column(0).data() + top, out.stride()},
                          {left.numbers + term * left.stride + top, left.stride},
                          {right.numbers + term * right.stride, 1, right.stride});
    }
  }
}

double dot(std::span<const double> a, std::span<const double> b) {
  return sum_in_lanes(a.size(), [x = a.data(), y = b.data()](std::size_t i) { return x[i] * y[i]; });
}

double absolute_sum(std::span<const double> a) {
  return sum_in_lanes(a.size(), [x = a.data()](std::size_t i) { return std::abs(x[i]); });
}

void add_scaled(double factor, std::span<const double> from, std::span<double> to) {
  with_widest_vectors([=] {
    for (std::size_t i = 0; i < from.size(); ++i) to[i] += factor * from[i];
  });
}

std::vector<double> times(Block matrix, std::span<const double> x) {
  std::vector<double> product(matrix.rows);
  for (std::size_t j = 0; j < matrix.columns; ++j)
    add_scaled(x[j], {matrix.numbers + j * matrix.stride, matrix.rows}, product);
  return product;
}

std::vector<double> absolute_row_sums(const Matrix& matrix) {
  std::vector<double> sums(matrix.rows());
  for (std::size_t j = 0; j < matrix.columns(); ++j) {
    const std::span<const double> column = matrix.column(j);
    for (std::size_t i = 0; i < column.size(); ++i) sums[i] += std::abs(column[i]);
  }
  return sums;
}

bool factorise(Matrix& matrix) {
  std::vector<double> negated;
  for (std::size_t first = 0; first < matrix.columns(); first += kPanelWidth) {
    const std::size_t width = std::min(kPanelWidth, matrix.columns() - first);
    negated.resize(first * width);
    for (std::size_t k = 0; k < first; ++k) {
      for (std::size_t j = 0; j < width; ++j) negated[k * width + j] = -matrix(first + j, k);
    }
    if (first > 0) {
      add_product<double>({round_up_to_lanes(matrix.rows()) - first, first, width},
                          {&matrix(first, first), matrix.stride()}, {&matrix(first, 0), matrix.stride()},
                          {negated.data(), 1, width});
    }
    if (!factorise_panel(matrix, first, first + width)) return false;
  }
  return true;
}

void solve_lower(const Matrix& factor, std::span<double> x) {
  for (std::size_t j = 0; j < x.size(); ++j) {
    x[j] /= factor(j, j);
    add_scaled(-x[j], factor.column(j).subspan(j + 1, x.size() - j - 1), x.subspan(j + 1));
  }
}

void solve_upper(const Matrix& factor, std::span<double> x) {
  for (std::size_t j = x.size(); j-- > 0;) {
    for (std::size_t i = j + 1; i < x.size(); ++i) x[j] -= factor(i, j) * x[i];
    x[j] /= factor(j, j);
  }
}

void divide_by_lower(Matrix& x, const Matrix& factor) {
  std::vector<double> known(x.stride());
  for (std::size_t j = x.columns(); j-- > 0;) {
    std::ranges::fill(known, 0);
    add_product<double>({round_up_to_lanes(x.rows()), x.columns() - j - 1, 1}, {known.data(), known.size()},
                        {x.column(j + 1).data(), x.stride()}, {factor.column(j).data() + j + 1, 0});
    for (std::size_t i = 0; i < x.rows(); ++i) x(i, j) = (x(i, j) - known[i]) / factor(j, j);
  }
}

}  // namespace lpcheck::quadratic
