// Affine forms against the values that they stand for, computed in long double.
#include "lib/reach/sets/affine.hpp"

#include <gmock/gmock.h>

#include "lib/reach/controller_pass.hpp"
#include "lib/reach/evaluation.hpp"
#include "tests/support/property.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::reach {
namespace {

/// What a form allows once its first symbols are known. This is far narrower than its range.
void expect_held(const AffineArithmetic& arithmetic, const Form& form, std::span<const double> symbols,
                 long double value, long double slack = 0) {
  if (!form.is_defined()) return;
  long double middle = form.centre;
  long double radius = form.error + slack;
  for (std::size_t s = 0; s < arithmetic.symbols(); ++s) {
    if (s < symbols.size()) middle += static_cast<long double>(arithmetic.coefficient(form, s)) * symbols[s];
    if (s >= symbols.size()) radius += std::abs(arithmetic.coefficient(form, s));
  }
  EXPECT_LE(std::abs(value - middle), radius + kRounding * form.spread / 2);
  EXPECT_GE(value, form.range.low - slack);
  EXPECT_LE(value, form.range.high + slack);
}

/// Random forms, each with its value at one choice of the first symbols.
struct Calculation {
  explicit Calculation(Random& random) {
    const double width = std::pow(10, random.uniform(-14, 0.5));
    while (symbols.size() < 3) {
      symbols.push_back(std::clamp(random.uniform(-2, 2), -1.0, 1.0) * (1 - 1e-14));
      const Form form = arithmetic.variable(Enclosure::at(random.normal()).widened(width));
      add(form,
          form.centre + static_cast<long double>(arithmetic.coefficient(form, symbols.size() - 1)) * symbols.back());
      forms.back().range = forms.back().range.widened(0);
    }
  }

  void add(const Form& form, long double value) {
    if (!form.is_defined() || form.range.magnitude() > 1e3) return;
    forms.push_back(form);
    values.push_back(value);
  }

  void extend(Random& random) {
    const std::size_t i = random.below(forms.size());
    const std::size_t j = random.below(forms.size());
    const Form x = forms[i];
    const Form y = forms[j];
    const long double a = values[i];
    const long double b = values[j];
    const double number = random.normal();
    const auto through = [&](Operator function) { return arithmetic.apply(activation_of(function), x); };
    switch (random.below(16)) {
      case 0: return add(arithmetic.sum(x, y), a + b);
      case 1: return add(arithmetic.difference(x, y), a - b);
      case 2: return add(arithmetic.product(x, y), a * b);
      case 3: return add(AffineArithmetic::scaled(Enclosure::at(number), x), number * a);
      case 4: return add(arithmetic.maximum(x, y), std::max(a, b));
      case 5: return add(arithmetic.minimum(x, y), std::min(a, b));
      case 6: return add(arithmetic.with_symbol(x), a);
      case 7: return add(through(Operator::kTanh), std::tanh(a));
      case 8: return add(through(Operator::kSigmoid), 1 / (1 + std::exp(-a)));
      case 9: return add(through(Operator::kRelu), std::max(a, 0.0L));
      case 10: return add(through(Operator::kAbs), std::abs(a));
      case 11: return add(through(Operator::kSin), std::sin(a));
      case 12: return add(through(Operator::kSqrt), std::sqrt(a));
      case 13: return add(through(Operator::kReciprocal), 1 / a);
      case 14: return add(through(Operator::kExp), std::exp(a));
      default: return add(AffineArithmetic::wrapped(x), std::remainder(a, 2 * std::numbers::pi_v<long double>));
    }
  }

  /// Also each difference of neighbours, which shows whether forms vary together as their values do.
  void expect_all_held(std::span<const double> known) {
    for (std::size_t i = 0; i < forms.size(); ++i) {
      expect_held(arithmetic, forms[i], known, values[i]);
      if (i > 0)
        expect_held(arithmetic, arithmetic.difference(forms[i], forms[i - 1]), known, values[i] - values[i - 1]);
    }
  }

  AffineArithmetic arithmetic;
  std::vector<double> symbols;
  std::vector<Form> forms;
  std::vector<long double> values;
};

TEST(AffineArithmetic, HoldsTheValuesOfRandomCalculations) {
  test::for_all(400, [] {
    Random random = test::drawn_random();
    Calculation calculation(random);
    for (int step = 0; step < 30; ++step) calculation.extend(random);
    calculation.expect_all_held(calculation.symbols);
  });
}

TEST(AffineArithmetic, OrderReductionLosesNoValue) {
  test::for_all(200, [] {
    Random random = test::drawn_random();
    Calculation calculation(random);
    for (int step = 0; step < 60; ++step) calculation.extend(random);
    calculation.forms.erase(calculation.forms.begin(), calculation.forms.end() - 3);
    calculation.values.erase(calculation.values.begin(), calculation.values.end() - 3);
    calculation.arithmetic.reduce(calculation.forms, 3, 4);
    EXPECT_LE(calculation.arithmetic.symbols(), 7U);
    calculation.expect_all_held(calculation.symbols);
  });
}

TEST(AffineArithmetic, AnAssumptionKeepsTheValuesThatMeetIt) {
  test::for_all(300, [] {
    Random random = test::drawn_random();
    Calculation calculation(random);
    for (int step = 0; step < 10; ++step) calculation.extend(random);
    const double below =
        static_cast<double>(calculation.values.back()) - 1e-12 - random.uniform() * calculation.forms.back().radius();
    const Form margin = AffineArithmetic::shifted(calculation.forms.back(), Enclosure::at(-below));
    ASSERT_TRUE(calculation.arithmetic.assume_nonnegative(margin, calculation.forms));
    calculation.expect_all_held(calculation.symbols);
  });
}

TEST(AffineArithmetic, TheBandOfTanhIsTheNarrowestAlongItsSecant) {
  for (const Enclosure x : {Enclosure{-0.1, 0.1}, Enclosure{-3, 0.5}, Enclosure{0.2, 2}, Enclosure{-900, 900}}) {
    AffineArithmetic arithmetic;
    const Form input = arithmetic.variable(x);
    const Form output = arithmetic.apply(activation_of(Operator::kTanh), input);
    double worst = 0;
    for (int i = -20000; i <= 20000; ++i) {
      const double exact = std::tanh(input.centre + arithmetic.coefficient(input, 0) * i / 20000);
      worst = std::max(worst, std::abs(exact - output.centre - arithmetic.coefficient(output, 0) * i / 20000));
    }
    EXPECT_LE(worst, output.error);
    EXPECT_GE(worst, 0.999 * output.error);
  }
}

TEST(ControllerPass, SomeBranchHoldsTheOutputsOfRandomNetworks) {
  test::for_all(300, [] {
    Random random = test::drawn_random();
    const test::RandomNetwork network(random);
    Controller controller{network.network.graph};
    for (std::uint32_t i = 0; i < network.outputs.size(); ++i) controller.outputs.push_back({network.output, i});
    ControllerPass pass(controller);

    // The inputs depend on each other, as states do.
    AffineArithmetic arithmetic;
    const std::vector<Form> causes{arithmetic.variable({-1, 1}), arithmetic.variable({-1, 1})};
    const std::vector<double> symbols{random.uniform(-1, 1), random.uniform(-1, 1)};
    const double size = std::pow(10, random.uniform(-3, 0));
    std::vector<Form> inputs;
    std::vector<double> state;
    while (inputs.size() < controller.graph.inputs()) {
      Form input = AffineArithmetic::constant(Enclosure::at(state.emplace_back(random.normal())));
      for (std::size_t s = 0; s < causes.size(); ++s) {
        const double weight = size * random.normal();
        input = arithmetic.sum(input, AffineArithmetic::scaled(Enclosure::at(weight), causes[s]));
        state.back() += weight * symbols[s];
      }
      inputs.push_back(input);
    }
    const std::vector<double> outputs = network.at(state);
    const auto holds = [&](std::size_t i) {
      const Form& form = pass.outputs()[i];
      const double known = arithmetic.coefficient(form, 0) * symbols[0] + arithmetic.coefficient(form, 1) * symbols[1];
      const double rest =
          form.radius() - std::abs(arithmetic.coefficient(form, 0)) - std::abs(arithmetic.coefficient(form, 1));
      return !form.is_defined() || std::abs(outputs[i] - form.centre - known) <= rest + 1e-11 * (1 + form.magnitude());
    };
    bool is_held = false;
    do {
      pass.run(arithmetic, inputs);
      std::size_t held = 0;
      while (held < outputs.size() && holds(held)) ++held;
      is_held = is_held || held == outputs.size();
    } while (pass.next_branch());
    EXPECT_TRUE(is_held);
  });
}

}  // namespace
}  // namespace lpcheck::reach
