#include "lib/bounds/relaxation.hpp"

#include <gmock/gmock.h>

#include "lib/bounds/envelope.hpp"
#include "lib/logic/volume.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::test {
namespace {

constexpr std::array kClampLimits{-0.5, 1.25};

/// In more precision than the bounds have, which shows whether they pay for their rounding.
const std::map<Operator, long double (*)(long double)> kPreciseFunctions{
    {Operator::kRelu, [](long double x) { return std::max(x, 0.0L); }},
    {Operator::kAbs, [](long double x) { return std::abs(x); }},
    {Operator::kClamp, [](long double x) { return std::clamp<long double>(x, kClampLimits[0], kClampLimits[1]); }},
    {Operator::kTanh, [](long double x) { return std::tanh(x); }},
    {Operator::kSigmoid, [](long double x) { return 1 / (1 + std::exp(-x)); }},
    {Operator::kSilu, [](long double x) { return x / (1 + std::exp(-x)); }},
    {Operator::kSoftplus, [](long double x) { return x > 50 ? x + std::exp(-x) : std::log1p(std::exp(x)); }},
    {Operator::kElu, [](long double x) { return x > 0 ? x : std::expm1(x); }},
    {Operator::kExp, [](long double x) { return std::exp(x); }},
    {Operator::kLog, [](long double x) { return std::log(x); }},
    {Operator::kSqrt, [](long double x) { return std::sqrt(x); }},
    {Operator::kSquare, [](long double x) { return x * x; }},
    {Operator::kReciprocal, [](long double x) { return 1 / x; }},
    {Operator::kSin, [](long double x) { return std::sin(x); }},
    {Operator::kCos, [](long double x) { return std::cos(x); }},
    {Operator::kAtan, [](long double x) { return std::atan(x); }},
    {Operator::kErf, [](long double x) { return std::erf(x); }}};

TEST(Relaxations, ImagesAndLinesHoldEveryValue) {
  for_all(9000, [] {
    Random random = drawn_random();
    const auto [op, precisely] =
        *std::next(kPreciseFunctions.begin(), pick(0, static_cast<int>(kPreciseFunctions.size()) - 1));
    const Activation activation = operator_info(op).activation(kClampLimits);
    const Enclosure x = random_side(random);
    const Enclosure image = activation.image(x);
    if (!image.is_bounded()) {
      EXPECT_LE(x.low, 0) << "only a pole or the end of a domain may leave it unbounded";
      return;
    }
    const Envelope envelope = envelope_of(activation, x);
    ASSERT_EQ(std::pair(envelope.values.low, envelope.values.high), std::pair(image.low, image.high));
    const auto [lower, upper] = one_of({relax(activation, x, image), envelope.closest, envelope.alternative});
    for (int i = 0; i <= 64; ++i) {
      const long double at = std::min<long double>(x.low + (static_cast<long double>(x.high) - x.low) * i / 64, x.high);
      const long double value = precisely(at);
      ASSERT_TRUE(image.low <= value && value <= image.high) << operator_info(op).name << " at " << at;
      ASSERT_TRUE(lower.slope * at + lower.offset <= value && value <= upper.slope * at + upper.offset)
          << operator_info(op).name << " at " << at;
    }
  });
}

TEST(Relaxations, AnEnvelopeLeavesLittleMoreRoomThanItMust) {
  // No line above a tanh is lower at 0 than its tangent from (-2, tanh -2), which passes 0.199 there.
  const Relaxation lines = envelope_of(operator_info(Operator::kTanh).activation(), {-2, 2}).closest;
  EXPECT_LT(lines.upper.offset - lines.lower.offset, 0.5);
  const Envelope relu = envelope_of(operator_info(Operator::kRelu).activation(), {-1, 3});
  EXPECT_EQ(std::tuple(relu.closest.lower.slope, relu.alternative.lower.slope, relu.closest.upper.slope),
            std::tuple(1.0, 0.0, 0.75));
}

TEST(Relaxations, SiluDipsBetweenItsEnds) {
  const Enclosure image = operator_info(Operator::kSilu).activation().image({-3, 0});
  EXPECT_LE(image.low, kPreciseFunctions.at(Operator::kSilu)(-1.2784645427610738L));
  EXPECT_GT(image.low, -0.2785);
}

TEST(Relaxations, AReluHasTheLinesOfCrown) {
  const Activation relu = operator_info(Operator::kRelu).activation();
  const auto [lower, upper] = relax(relu, {-1, 3}, {0, 3});
  EXPECT_EQ(std::pair(lower.slope, upper.slope), std::pair(1.0, 0.75));
  EXPECT_NEAR(upper.offset, 0.75, 1e-12);
  EXPECT_EQ(relax(relu, {-3, 1}, {0, 1}).lower.slope, 0);
}

TEST(Planes, ShareIsJustBelowTheExactVolume) {
  for_all(150, [] {
    const int sides = pick(1, 6);
    Plane plane{{}, pick(-8, 8) / 8.0};
    IntervalBox doubles;
    Box box;
    std::vector<std::string> names;
    Linear sum = Linear::of(Rational::of_binary(plane.offset));
    for (int i = 0; i < sides; ++i) {
      const double low = pick(-8, 8) / 4.0;
      doubles.push_back({low, low + pick(0, 8) / 4.0});
      plane.slopes.push_back(pick(-8, 8) / 4.0);
      names.push_back("x" + std::to_string(i));
      box.intersect(names.back(), {Bound{Rational::of_binary(low)}, Bound{Rational::of_binary(doubles.back().high)}});
      sum.add(Linear::of(names.back()), Rational::of_binary(plane.slopes.back()));
    }
    const double exact = volume_share(comparison({sum, Relation::kLess, {}}), box, names).value().to_double();
    EXPECT_LE(plane.share_below(doubles, 0), exact);
    EXPECT_NEAR(plane.share_below(doubles, 0), exact, 1e-5);
  });
}

TEST(Planes, ShareOfEightSidesIsThatOfTheEulerianNumbers) {
  const Plane sum{std::vector<double>(8, 1), 0};
  const double exact = (1 + 247 + 4293) / 40320.0;
  EXPECT_THAT(sum.share_below(IntervalBox(8, {0, 1}), 3),
              testing::AllOf(testing::Le(exact), testing::Gt(exact - 1e-7)));
}

}  // namespace
}  // namespace lpcheck::test
