#include "lib/network/exponential.hpp"

#include <gmock/gmock.h>

#include "lib/network/product.hpp"
#include "lib/support/random.hpp"

namespace lpcheck::test {
namespace {

template <typename Scalar>
void expect_as_the_c_library() {
  Random random(0);
  for (int trial = 0; trial < 20000; ++trial) {
    const auto x = static_cast<Scalar>(random.uniform(-7, 7) * std::pow(10, random.uniform(-6, 1)));
    const long double wide = x;
    for (const auto& [ours, exact] : {std::pair(exponential::tanh(x), std::tanh(wide)),
                                      std::pair(exponential::logistic(x), 1 / (1 + std::exp(-wide))),
                                      std::pair(exponential::elu(x), x > 0 ? wide : std::expm1(wide))}) {
      ASSERT_LE(std::abs(ours - exact), 4 * std::numeric_limits<Scalar>::epsilon() * std::abs(exact)) << x;
    }
  }
  const Scalar far = std::numeric_limits<Scalar>::infinity();
  EXPECT_EQ(exponential::tanh(far), 1);
  EXPECT_EQ(exponential::tanh(-far), -1);
  EXPECT_EQ(exponential::logistic(far), 1);
  EXPECT_LT(exponential::logistic(-far), 1e-30);
  const Scalar none = std::numeric_limits<Scalar>::quiet_NaN();
  for (const Scalar value : {exponential::tanh(none), exponential::logistic(none), exponential::elu(none)})
    EXPECT_TRUE(std::isnan(value));
}

TEST(Exponential, AgreesWithTheCLibrary) {
  expect_as_the_c_library<float>();
  expect_as_the_c_library<double>();
}

/// This also runs without vector instructions, so all of them give the same bits.
TEST(Product, AddsItsTermsInOrderWhateverItsShape) {
  Random random(0);
  const auto drawn = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.normal());
    return values;
  };
  for (int trial = 0; trial < 100; ++trial) {
    const ProductShape shape{1 + random.below(130), 1 + random.below(9), 1 + random.below(20)};
    const std::vector<float> left = drawn(shape.rows * shape.inner);
    const std::vector<float> right = drawn(shape.inner * shape.columns);
    std::vector<float> out = drawn(shape.rows * shape.columns);
    std::vector<float> expected(out.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::size_t row = i % shape.rows;
      const std::size_t column = i / shape.rows;
      float& sum = expected[row * shape.columns + column] = out[i];
      for (std::size_t k = 0; k < shape.inner; ++k) sum += left[k * shape.rows + row] * right[column * shape.inner + k];
    }
    add_product<float>(shape, {out.data(), shape.rows}, {left.data(), shape.rows}, {right.data(), shape.inner});
    std::vector<float> by_rows(out.size());
    transpose(out.data(), shape.rows, shape.columns, by_rows.data());
    ASSERT_EQ(by_rows, expected);
  }
}

}  // namespace
}  // namespace lpcheck::test
