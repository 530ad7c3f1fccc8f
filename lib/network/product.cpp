// A tile of the result stays in registers while its terms are added: two vectors by six columns fill twelve of the
// sixteen. Rows and columns that are left over take ever smaller tiles. All of it is inlined into each entry point,
// and so is compiled for that one's instruction set.
#include "lib/network/product.hpp"

#include <array>
#include <cstring>

#include "lib/support/simd.hpp"

namespace lpcheck {
namespace {

template <typename Scalar>
struct TiledProduct {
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
#pragma GCC unroll 12
    for (std::size_t i = 0; i < sums.size(); ++i) {
      Pack<kLanes> stored;
      std::memcpy(&stored.lanes, place(i), sizeof stored);
      sums[i].lanes = stored.lanes;
    }
    const Scalar* terms = left.data + row;
    const Scalar* factors = right.data + column * right.column_step;
    for (std::size_t k = 0; k < shape.inner; ++k) {
#pragma GCC unroll 12
      for (std::size_t i = 0; i < sums.size(); ++i) {
        Pack<kLanes> term;
        std::memcpy(&term.lanes, terms + k * left.column_step + i % kPacks * kLanes, sizeof term);
        sums[i].lanes += term.lanes * factors[k * right.row_step + i / kPacks * right.column_step];
      }
    }
#pragma GCC unroll 12
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const auto sum = sums[i].lanes;
      std::memcpy(place(i), &sum, sizeof sum);
    }
  }

  template <std::size_t kLanes, std::size_t kPacks, std::size_t kColumns>
  [[gnu::always_inline]] void rows_from(std::size_t row, std::size_t column) const {
    for (; row + kLanes * kPacks <= shape.rows; row += kLanes * kPacks) tile<kLanes, kPacks, kColumns>(row, column);
    if constexpr (kPacks > 1) {
      rows_from<kLanes, kPacks / 2, kColumns>(row, column);
    } else if constexpr (kLanes > 1) {
      rows_from<kLanes / 2, 1, kColumns>(row, column);
    }
  }

  template <std::size_t kVectorBytes>
  [[gnu::always_inline]] void add() const {
    constexpr std::size_t kLanes = kVectorBytes / sizeof(Scalar);
    std::size_t column = 0;
    for (; column + 6 <= shape.columns; column += 6) rows_from<kLanes, 2, 6>(0, column);
    for (; column + 2 <= shape.columns; column += 2) rows_from<kLanes, 4, 2>(0, column);
    if (column < shape.columns) rows_from<kLanes, 8, 1>(0, column);
  }
};

#if LPCHECK_X86
template <typename Scalar>
LPCHECK_AVX2 void add_with_avx2(const TiledProduct<Scalar> product) {
  product.template add<32>();
}
#endif

}  // namespace

template <typename Scalar>
void add_product(ProductShape shape, MatrixView<Scalar> out, MatrixView<const Scalar> left,
                 MatrixView<const Scalar> right) {
  const TiledProduct<Scalar> product{shape, out, left, right};
#if LPCHECK_X86
  if (has_avx2()) return add_with_avx2(product);
#endif
  product.template add<16>();
}

template void add_product(ProductShape, MatrixView<float>, MatrixView<const float>, MatrixView<const float>);
template void add_product(ProductShape, MatrixView<double>, MatrixView<const double>, MatrixView<const double>);

}  // namespace lpcheck
