#pragma once

#include <cstddef>
#include <span>

namespace lpcheck {

/// A view of a matrix whose element (row, column) is at row × row_step + column × column_step.
template <typename Scalar>
struct MatrixView {
  Scalar* data;
  std::size_t column_step;
  std::size_t row_step = 1;
};

struct ProductShape {
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
};

/// out += left × right. The columns of `out` and `left` must be contiguous.
///
/// Eigen fixes its instruction set when it is compiled, which leaves wide layers at a third of an AVX2 processor's
/// speed. This chooses at run time, and adds each element's terms in order, so every choice gives the same bits.
template <typename Scalar>
void add_product(ProductShape shape, MatrixView<Scalar> out, MatrixView<const Scalar> left,
                 MatrixView<const Scalar> right);

/// The same with fused multiply-adds where the processor has them, as a runtime computes it.
void add_fused_product(ProductShape shape, MatrixView<float> out, MatrixView<const float> left,
                       MatrixView<const float> right);

/// out += weights × in, with a row of weights for each output: one step of a policy on a robot. Its order of summation
/// is the same for every instruction set.
void add_matrix_times_vector(std::span<float> out, const float* weights, std::span<const float> in);

/// Writes the transpose of a column-major matrix.
template <typename Scalar>
void transpose(const Scalar* from, std::size_t rows, std::size_t columns, Scalar* to);

}  // namespace lpcheck
