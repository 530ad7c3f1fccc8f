// A tile of the result stays in registers while its terms are added: two vectors by six columns fill twelve of the
// sixteen, and four by six fill as much of AVX-512's. Rows and columns that are left over take ever smaller tiles.
#include "lib/network/product.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "lib/support/simd.hpp"

#if LPCHECK_X86
#include <xmmintrin.h>
#endif

namespace lpcheck {
namespace {

template <typename Scalar>
struct TiledProduct {
  static constexpr std::size_t kFewestLanes = 16 / sizeof(Scalar);

  ProductShape shape;
  MatrixView<Scalar> out;
  MatrixView<const Scalar> left;
  MatrixView<const Scalar> right;

  template <std::size_t kLanes>
  struct Pack {
    // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias of a dependent type
    typedef Scalar Lanes __attribute__((vector_size(kLanes * sizeof(Scalar))));
    Lanes lanes;
  };

  template <std::size_t kLanes, std::size_t kPacks, std::size_t kColumns>
  [[gnu::always_inline]] void tile(std::size_t row, std::size_t column) const {
    std::array<Pack<kLanes>, kPacks * kColumns> sums;
    const auto place = [&](std::size_t i) {
      return out.data + row + i % kPacks * kLanes + (column + i / kPacks) * out.column_step;
    };
#pragma GCC unroll 24
    for (std::size_t i = 0; i < sums.size(); ++i) {
      Pack<kLanes> stored;
      std::memcpy(&stored.lanes, place(i), sizeof stored);
      sums[i].lanes = stored.lanes;
    }
    const Scalar* terms = left.data + row;
    const Scalar* factors = right.data + column * right.column_step;
    for (std::size_t k = 0; k < shape.inner; ++k) {
#pragma GCC unroll 24
      for (std::size_t i = 0; i < sums.size(); ++i) {
        Pack<kLanes> term;
        std::memcpy(&term.lanes, terms + k * left.column_step + i % kPacks * kLanes, sizeof term);
        sums[i].lanes += term.lanes * factors[k * right.row_step + i / kPacks * right.column_step];
      }
    }
#pragma GCC unroll 24
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const auto sum = sums[i].lanes;
      std::memcpy(place(i), &sum, sizeof sum);
    }
  }

  /// The rows from `row` on, in tiles of at most `kSums` vectors.
  template <std::size_t kLanes, std::size_t kPacks, std::size_t kSums>
  [[gnu::always_inline]] void add_rows_from(std::size_t row) const {
    constexpr std::size_t kColumns = std::min<std::size_t>(kSums / kPacks, 8);
    for (; row + kLanes * kPacks <= shape.rows; row += kLanes * kPacks) {
      std::size_t column = 0;
      for (; column + kColumns <= shape.columns; column += kColumns) tile<kLanes, kPacks, kColumns>(row, column);
      for (; column + 4 <= shape.columns; column += 4) tile<kLanes, kPacks, 4>(row, column);
      for (; column < shape.columns; ++column) tile<kLanes, kPacks, 1>(row, column);
    }
    if constexpr (kPacks > 1) {
      add_rows_from<kLanes, kPacks / 2, kSums>(row);
    } else if constexpr (kLanes > kFewestLanes) {
      add_rows_from<kLanes / 2, 1, kSums>(row);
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
    whole.template add_rows_from<kFewestLanes, 1, 8>(0);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t c = 0; c < shape.columns; ++c)
        out.data[first + i + c * out.column_step] = sums[c * kFewestLanes + i];
    }
  }
};

/// Each row's products are dealt to sixteen sums, and several rows at once keep the additions from waiting.
template <std::size_t kVectorBytes, std::size_t kRows>
[[gnu::always_inline]] inline void add_rows_times_vector(float* out, const float* weights, std::span<const float> in) {
  constexpr std::size_t kSums = 16;
  constexpr std::size_t kLanes = kVectorBytes / sizeof(float);
  constexpr std::size_t kPacks = kSums / kLanes;
  using Pack = typename TiledProduct<float>::template Pack<kLanes>;
  std::array<Pack, kRows * kPacks> sums{};
  std::size_t done = 0;
  for (; done + kSums <= in.size(); done += kSums) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < sums.size(); ++i) {
      Pack weight;
      Pack value;
      std::memcpy(&weight.lanes, weights + i / kPacks * in.size() + done + i % kPacks * kLanes, sizeof weight);
      std::memcpy(&value.lanes, in.data() + done + i % kPacks * kLanes, sizeof value);
      sums[i].lanes += weight.lanes * value.lanes;
    }
  }
#pragma GCC unroll 4
  for (std::size_t row = 0; row < kRows; ++row) {
    using Quarter = typename TiledProduct<float>::template Pack<4>;
    std::array<Quarter, 4> quarters;
    std::memcpy(quarters.data(), &sums[row * kPacks], sizeof quarters);
    const auto four = (quarters[0].lanes + quarters[2].lanes) + (quarters[1].lanes + quarters[3].lanes);
    float total = (four[0] + four[2]) + (four[1] + four[3]);
    for (std::size_t k = done; k < in.size(); ++k) total += weights[row * in.size() + k] * in[k];
    out[row] += total;
  }
}

}  // namespace

void add_matrix_times_vector(std::span<float> out, const float* weights, std::span<const float> in) {
  with_widest_vectors([=](auto vector_bytes) {
    std::size_t row = 0;
    for (; row + 4 <= out.size(); row += 4)
      add_rows_times_vector<vector_bytes, 4>(&out[row], weights + row * in.size(), in);
    for (; row < out.size(); ++row) add_rows_times_vector<vector_bytes, 1>(&out[row], weights + row * in.size(), in);
  });
}

template <typename Scalar>
void add_product(ProductShape shape, MatrixView<Scalar> out, MatrixView<const Scalar> left,
                 MatrixView<const Scalar> right) {
  with_widest_vectors([=](auto vector_bytes) {
    constexpr std::size_t kPacks = vector_bytes == 64 ? 4 : 2;
    const TiledProduct<Scalar> product{shape, out, left, right};
    product.template add_rows_from<vector_bytes / sizeof(Scalar), kPacks, 6 * kPacks>(0);
    product.add_last_rows();
  });
}

template <typename Scalar>
void transpose(const Scalar* from, std::size_t rows, std::size_t columns, Scalar* to) {
  std::size_t column = 0;
#if LPCHECK_X86
  if constexpr (std::is_same_v<Scalar, float>) {
    for (; rows % 4 == 0 && column + 4 <= columns; column += 4) {
      for (std::size_t row = 0; row < rows; row += 4) {
        const float* source = from + column * rows + row;
        __m128 first = _mm_loadu_ps(source);
        __m128 second = _mm_loadu_ps(source + rows);
        __m128 third = _mm_loadu_ps(source + 2 * rows);
        __m128 fourth = _mm_loadu_ps(source + 3 * rows);
        _MM_TRANSPOSE4_PS(first, second, third, fourth);
        float* target = to + row * columns + column;
        _mm_storeu_ps(target, first);
        _mm_storeu_ps(target + columns, second);
        _mm_storeu_ps(target + 2 * columns, third);
        _mm_storeu_ps(target + 3 * columns, fourth);
      }
    }
  }
#endif
  for (; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row) to[row * columns + column] = from[column * rows + row];
  }
}

template void transpose(const float*, std::size_t, std::size_t, float*);
template void transpose(const double*, std::size_t, std::size_t, double*);

template void add_product(ProductShape, MatrixView<float>, MatrixView<const float>, MatrixView<const float>);
template void add_product(ProductShape, MatrixView<double>, MatrixView<const double>, MatrixView<const double>);

}  // namespace lpcheck
