// A tile of the result stays in registers while its terms are added: two vectors by six columns fill twelve of the
// sixteen, and four by six fill as much of AVX-512's. Rows and columns that are left over take ever smaller tiles.
#include "lib/network/product.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include "lib/support/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/network/product.cpp"
#include <hwy/foreach_target.h>  // NOLINT(bugprone-suspicious-include)
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lpcheck::products::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Scalar, bool kFuses>
struct TiledProduct {
  static constexpr std::size_t kMostLanes = hn::MaxLanes(hn::ScalableTag<Scalar>());
  static constexpr std::size_t kFewestLanes = std::min(kMostLanes, 16 / sizeof(Scalar));
  /// AVX-512 and NEON have 32 registers.
  static constexpr std::size_t kMostPacks = kMostLanes * sizeof(Scalar) == 64 || HWY_ARCH_ARM_A64 != 0 ? 4 : 2;

  ProductShape shape;
  MatrixView<Scalar> out;
  MatrixView<const Scalar> left;
  MatrixView<const Scalar> right;

  template <std::size_t kLanes, std::size_t kPacks, std::size_t kColumns>
  HWY_INLINE void tile(std::size_t row, std::size_t column) const {
    const hn::CappedTag<Scalar, kLanes> tag;
    hn::Vec<decltype(tag)> sums[kPacks * kColumns];  // NOLINT(modernize-avoid-c-arrays)
    Scalar* const corner = out.data + row + column * out.column_step;
#pragma GCC unroll 24
    for (std::size_t i = 0; i < kPacks * kColumns; ++i)
      sums[i] = hn::LoadU(tag, corner + i % kPacks * kLanes + i / kPacks * out.column_step);
    const Scalar* terms = left.data + row;
    const Scalar* factors = right.data + column * right.column_step;
    for (std::size_t k = 0; k < shape.inner; ++k) {
#pragma GCC unroll 24
      for (std::size_t i = 0; i < kPacks * kColumns; ++i) {
        const auto term = hn::LoadU(tag, terms + k * left.column_step + i % kPacks * kLanes);
        const auto factor = hn::Set(tag, factors[k * right.row_step + i / kPacks * right.column_step]);
        sums[i] = kFuses ? hn::MulAdd(term, factor, sums[i]) : hn::Add(sums[i], hn::Mul(term, factor));
      }
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < kPacks * kColumns; ++i)
      hn::StoreU(sums[i], tag, corner + i % kPacks * kLanes + i / kPacks * out.column_step);
  }

  /// The rows from `row` on.
  template <std::size_t kLanes, std::size_t kPacks>
  void add_rows_from(std::size_t row) const {
    constexpr std::size_t kColumns = std::min<std::size_t>(6 * kMostPacks / kPacks, 8);
    for (; row + kLanes * kPacks <= shape.rows; row += kLanes * kPacks) {
      std::size_t column = 0;
      for (; column + kColumns <= shape.columns; column += kColumns) tile<kLanes, kPacks, kColumns>(row, column);
      for (; column + 4 <= shape.columns; column += 4) tile<kLanes, kPacks, 4>(row, column);
      for (; column < shape.columns; ++column) tile<kLanes, kPacks, 1>(row, column);
    }
    if (row + kFewestLanes > shape.rows) return;
    if constexpr (kPacks > 1) {
      add_rows_from<kLanes, kPacks / 2>(row);
    } else if constexpr (kLanes > kFewestLanes) {
      add_rows_from<kLanes / 2, 1>(row);
    }
  }

  /// The rows that do not fill the shortest vector are copied into one. A layer with three inputs would otherwise take
  /// as long over its gradient as one with 64.
  void add_last_rows() const {
    const std::size_t count = shape.rows % kFewestLanes;
    if (count == 0) return;
    const std::size_t first = shape.rows - count;
    std::vector<Scalar> padded(kFewestLanes * (shape.inner + shape.columns));
    Scalar* const terms = padded.data();
    Scalar* const sums = terms + kFewestLanes * shape.inner;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t k = 0; k < shape.inner; ++k)
        terms[k * kFewestLanes + i] = left.data[first + i + k * left.column_step];
      for (std::size_t c = 0; c < shape.columns; ++c)
        sums[c * kFewestLanes + i] = out.data[first + i + c * out.column_step];
    }
    const TiledProduct whole{
        {kFewestLanes, shape.inner, shape.columns}, {sums, kFewestLanes}, {terms, kFewestLanes}, right};
    whole.template add_rows_from<kFewestLanes, 1>(0);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t c = 0; c < shape.columns; ++c)
        out.data[first + i + c * out.column_step] = sums[c * kFewestLanes + i];
    }
  }

  void add() const {
    add_rows_from<kMostLanes, kMostPacks>(0);
    add_last_rows();
  }
};

void add_doubles(ProductShape shape, MatrixView<double> out, MatrixView<const double> left,
                 MatrixView<const double> right) {
  TiledProduct<double, false>{shape, out, left, right}.add();
}

void add_floats(ProductShape shape, MatrixView<float> out, MatrixView<const float> left,
                MatrixView<const float> right) {
  TiledProduct<float, false>{shape, out, left, right}.add();
}

void add_fused(ProductShape shape, MatrixView<float> out, MatrixView<const float> left, MatrixView<const float> right) {
  TiledProduct<float, true>{shape, out, left, right}.add();
}

/// Each row's products are dealt to sixteen sums, and several rows at once keep the additions from waiting.
template <std::size_t kRows>
HWY_INLINE void add_rows_times_vector(float* out, const float* weights, std::span<const float> in) {
  constexpr std::size_t kSums = 16;
  constexpr hn::CappedTag<float, kSums> kTag;
  constexpr std::size_t kLanes = hn::MaxLanes(kTag);
  constexpr std::size_t kPacks = kSums / kLanes;
  hn::Vec<decltype(kTag)> sums[kRows * kPacks];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kRows * kPacks; ++i) sums[i] = hn::Zero(kTag);
  std::size_t done = 0;
  for (; done + kSums <= in.size(); done += kSums) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kRows * kPacks; ++i) {
      const std::size_t k = done + i % kPacks * kLanes;
      sums[i] =
          hn::Add(sums[i], hn::Mul(hn::LoadU(kTag, weights + i / kPacks * in.size() + k), hn::LoadU(kTag, &in[k])));
    }
  }
  std::array<float, kRows * kSums> all;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kRows * kPacks; ++i) hn::StoreU(sums[i], kTag, &all[i * kLanes]);
  for (std::size_t row = 0; row < kRows; ++row) {
    const float* own = &all[row * kSums];
    std::array<float, 4> four;
    for (std::size_t i = 0; i < four.size(); ++i) four[i] = (own[i] + own[i + 8]) + (own[i + 4] + own[i + 12]);
    float total = (four[0] + four[2]) + (four[1] + four[3]);
    for (std::size_t k = done; k < in.size(); ++k) total += weights[row * in.size() + k] * in[k];
    out[row] += total;
  }
}

void add_times_vector(std::span<float> out, const float* weights, std::span<const float> in) {
  std::size_t row = 0;
  for (; row + 4 <= out.size(); row += 4) add_rows_times_vector<4>(&out[row], weights + row * in.size(), in);
  for (; row < out.size(); ++row) add_rows_times_vector<1>(&out[row], weights + row * in.size(), in);
}

/// Goes by squares of four, and gives the number of columns that it has written.
std::size_t transpose_squares([[maybe_unused]] const float* from, [[maybe_unused]] std::size_t rows,
                              [[maybe_unused]] std::size_t columns, [[maybe_unused]] float* to) {
  std::size_t column = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<float> tag;
  for (; rows % 4 == 0 && column + 4 <= columns; column += 4) {
    for (std::size_t row = 0; row < rows; row += 4) {
      const float* source = from + column * rows + row;
      const auto first = hn::LoadU(tag, source);
      const auto second = hn::LoadU(tag, source + rows);
      const auto third = hn::LoadU(tag, source + 2 * rows);
      const auto fourth = hn::LoadU(tag, source + 3 * rows);
      float* target = to + row * columns + column;
      const auto odd_top = hn::InterleaveLower(tag, first, third);
      const auto even_top = hn::InterleaveLower(tag, second, fourth);
      const auto odd_bottom = hn::InterleaveUpper(tag, first, third);
      const auto even_bottom = hn::InterleaveUpper(tag, second, fourth);
      hn::StoreU(hn::InterleaveLower(tag, odd_top, even_top), tag, target);
      hn::StoreU(hn::InterleaveUpper(tag, odd_top, even_top), tag, target + columns);
      hn::StoreU(hn::InterleaveLower(tag, odd_bottom, even_bottom), tag, target + 2 * columns);
      hn::StoreU(hn::InterleaveUpper(tag, odd_bottom, even_bottom), tag, target + 3 * columns);
    }
  }
#endif
  return column;
}

}  // namespace lpcheck::products::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lpcheck {
namespace products {

HWY_EXPORT(add_doubles);
HWY_EXPORT(add_floats);
HWY_EXPORT(add_fused);
HWY_EXPORT(add_times_vector);
HWY_EXPORT(transpose_squares);

}  // namespace products

template <typename Scalar>
void add_product(ProductShape shape, MatrixView<Scalar> out, MatrixView<const Scalar> left,
                 MatrixView<const Scalar> right) {
  using namespace products;
  if constexpr (std::is_same_v<Scalar, float>) {
    HWY_DYNAMIC_DISPATCH(add_floats)(shape, out, left, right);
  } else {
    HWY_DYNAMIC_DISPATCH(add_doubles)(shape, out, left, right);
  }
}

void add_fused_product(ProductShape shape, MatrixView<float> out, MatrixView<const float> left,
                       MatrixView<const float> right) {
  using namespace products;
  HWY_DYNAMIC_DISPATCH(add_fused)(shape, out, left, right);
}

void add_matrix_times_vector(std::span<float> out, const float* weights, std::span<const float> in) {
  using namespace products;
  HWY_DYNAMIC_DISPATCH(add_times_vector)(out, weights, in);
}

template <typename Scalar>
void transpose(const Scalar* from, std::size_t rows, std::size_t columns, Scalar* to) {
  using namespace products;
  std::size_t column = 0;
  if constexpr (std::is_same_v<Scalar, float>)
    column = HWY_DYNAMIC_DISPATCH(transpose_squares)(from, rows, columns, to);
  for (; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row) to[row * columns + column] = from[column * rows + row];
  }
}

template void transpose(const float*, std::size_t, std::size_t, float*);
template void transpose(const double*, std::size_t, std::size_t, double*);

template void add_product(ProductShape, MatrixView<float>, MatrixView<const float>, MatrixView<const float>);
template void add_product(ProductShape, MatrixView<double>, MatrixView<const double>, MatrixView<const double>);

}  // namespace lpcheck
#endif
