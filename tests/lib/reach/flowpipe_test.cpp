// Simulations of random plants, by code that shares nothing with the sets, must stay inside them.
#include "lib/reach/flowpipe.hpp"

#include <gmock/gmock.h>

#include "lib/reach/decision.hpp"
#include "lib/support/parallel.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/random_network.hpp"

namespace lpcheck::reach {
namespace {

using Values = std::vector<double>;

Rational hundredths(Random& random, int most) {
  return Rational(static_cast<int>(random.below(2 * most + 1)) - most) / 100;
}

/// factor × shape(first variable, second variable)
struct PlantTerm {
  static constexpr std::size_t kShapes = 10;
  std::size_t shape;
  std::size_t first;
  std::size_t second;
  Rational factor;

  [[nodiscard]] double at(const Values& variables) const {
    const double a = variables[first];
    const double b = variables[second];
    const std::array<double, kShapes> shapes{
        a,           a * b,          std::sin(a),    std::cos(a) * b, std::tanh(a),
        std::abs(a), std::max(a, b), std::min(a, b), a / (2 + b * b), std::sqrt(1 + a * a)};
    return factor.to_double() * shapes[shape];
  }

  Expr written(Expressions& e) const {
    using enum Operator;
    const Expr a = e.variable(first);
    const Expr b = e.variable(second);
    const std::array<Expr, kShapes> shapes{a,
                                           e.multiply(a, b),
                                           e.apply(kSin, a),
                                           e.multiply(e.apply(kCos, a), b),
                                           e.apply(kTanh, a),
                                           e.apply(kAbs, a),
                                           e.max(a, b),
                                           e.min(a, b),
                                           e.divide(a, e.add(e.number(2), e.multiply(b, b))),
                                           e.apply(kSqrt, e.add(e.number(1), e.multiply(a, a)))};
    return e.multiply(e.number(factor), shapes[shape]);
  }
};

/// Three states, a noise, and a controller with one memory. Its action is a number or a choice.
class RandomLoop {
 public:
  static constexpr std::size_t kStates = 3;
  static constexpr std::size_t kPeriods = 6;
  static constexpr std::size_t kStepsEach = 16;
  static constexpr double kPeriod = 0.25;

  RandomLoop(Random& random, bool is_continuous) : is_continuous_(is_continuous) {
    Plant plant{.period = is_continuous ? std::optional(Rational(1) / 4) : std::nullopt};
    noise_ = random.uniform() < 0.5 ? 0 : 0.0625;
    plant.noises.push_back({Bound{Rational::of_binary(-noise_)}, Bound{Rational::of_binary(noise_)}});
    Expressions& e = plant.expressions;
    Box start;
    for (std::size_t i = 0; i < kStates; ++i) {
      std::vector<PlantTerm>& terms = terms_.emplace_back(1, PlantTerm{0, i, i, is_continuous ? -1 : Rational(1) / 2});
      while (terms.size() < 4)
        terms.push_back({random.below(PlantTerm::kShapes), random.below(kStates + 2), random.below(kStates + 2),
                         hundredths(random, is_continuous ? 150 : 50)});
      Expr sum = e.number(0);
      for (const PlantTerm& term : terms) sum = e.add(sum, term.written(e));
      plant.dynamics.push_back(sum);
      plant.names[names_[i]] = e.variable(i);
      const Rational low = hundredths(random, 100);
      start.intersect(names_[i], {Bound{low}, Bound{low + hundredths(random, random.uniform() < 0.5 ? 2 : 20).abs()}});
    }
    // These are narrow only if the states vary together as they should.
    plant.names["sum"] = e.add(e.variable(0), e.variable(1));
    plant.names["mixed"] = e.subtract(e.multiply(e.variable(1), e.variable(2)), e.variable(kStates + 1));
    Controller controller = random_controller(random);
    for (std::size_t i = 0; i < kStates; ++i) controller.sensed.push_back(e.variable(i));
    loop_.emplace(ClosedLoop{plant, controller, StateBox({names_.begin(), names_.begin() + kStates}, start)});
  }

  [[nodiscard]] const ClosedLoop& loop() const { return *loop_; }
  [[nodiscard]] double period() const { return is_continuous_ ? kPeriod : 1; }
  [[nodiscard]] Property always(const Formula& formula) const {
    return {Property::Kind::kAlways, 0, Rational::of_binary(kPeriods * period()), formula, names_};
  }

  /// The noise jumps between its extremes, within periods too.
  void simulate(Random& random, const std::function<void(double time, const Values& shown)>& visit) const {
    Values v = test::state_in(loop_->start.enclosure(), random);
    v.resize(kStates + 2);
    double memory = 0;
    const double jumpiness = random.uniform() < 0.5 ? 0 : random.uniform();
    v[kStates] = random.uniform() < 0.5 ? noise_ : -noise_;
    const std::size_t steps = is_continuous_ ? kStepsEach : 1;
    for (std::size_t step = 0; step < kPeriods * steps; ++step) {
      if (step % steps == 0) {
        const Values outputs = test::evaluate(loop_->controller.graph, outputs_, {v[0], v[1], v[2], memory});
        v[kStates + 1] = outputs[0];
        memory = outputs[1];
      }
      if (random.uniform() < jumpiness) v[kStates] = -v[kStates];
      visit(period() * static_cast<double>(step) / static_cast<double>(steps),
            {v[0], v[1], v[2], v[0] + v[1], v[1] * v[2] - v[kStates + 1]});
      v = is_continuous_ ? integrated(v) : moved(v, change_at(v), 1, 0);
    }
  }

 private:
  Controller random_controller(Random& random) {
    Controller controller{Graph(kStates + 1)};
    Graph& graph = controller.graph;
    const auto layer = [&](Signal from, std::size_t width) {
      Values weights((from.width() + 1) * width);
      for (double& weight : weights) weight = 0.6 * random.normal();
      return Signal{&graph, graph.linear(from.node, graph.add_weights("", weights, false), width)};
    };
    const Signal first = layer({&graph, Graph::kInputNode}, 6)(Operator::kRelu);
    const Signal last = layer(layer(first, 5)(Operator::kTanh), 3);
    const Signal action = random.uniform() < 0.3 ? last(Operator::kArgMax) : last.slice(0, 1);
    outputs_ = action.then(last.slice(1, 1)(Operator::kSigmoid)).node;
    controller.outputs = {{outputs_, 0}};
    controller.next_memory = {{outputs_, 1}};
    return controller;
  }

  [[nodiscard]] Values change_at(const Values& variables) const {
    Values change(kStates);
    for (std::size_t i = 0; i < kStates; ++i) {
      for (const PlantTerm& term : terms_[i]) change[i] += term.at(variables);
    }
    return change;
  }

  static Values moved(Values variables, const Values& change, double by, double kept = 1) {
    for (std::size_t i = 0; i < kStates; ++i) variables[i] = kept * variables[i] + by * change[i];
    return variables;
  }

  [[nodiscard]] Values integrated(const Values& v) const {
    const double h = kPeriod / kStepsEach;
    const Values k1 = change_at(v);
    const Values k2 = change_at(moved(v, k1, h / 2));
    const Values k3 = change_at(moved(v, k2, h / 2));
    const Values k4 = change_at(moved(v, k3, h));
    return moved(moved(moved(moved(v, k1, h / 6), k2, h / 3), k3, h / 3), k4, h / 6);
  }

  bool is_continuous_;
  std::vector<std::string> names_{"x", "y", "z", "sum", "mixed"};
  std::vector<std::vector<PlantTerm>> terms_;
  double noise_ = 0;
  NodeId outputs_ = 0;
  std::optional<ClosedLoop> loop_;
};

void expect_simulations_inside(bool is_continuous, std::uint64_t plants, int simulations, double slack) {
  const StopTest never = [] { return false; };
  std::uint64_t completed = 0;
  for (std::uint64_t seed = 0; seed < plants; ++seed) {
    Random random(seed);
    const RandomLoop drawn(random, is_continuous);
    const Property property = drawn.always(constant(true));
    FlowRequest request{
        .box = drawn.loop().start.enclosure(), .effort = static_cast<int>(seed % 2), .slice = drawn.period() / 64};
    request.box.emplace_back();
    const FlowResult result = Flowpipe(drawn.loop(), property, never).follow(request);
    completed += result.ending == Ending::kHolds ? 1 : 0;
    double furthest = 0;
    for (int run = 0; run < simulations; ++run) {
      drawn.simulate(random, [&](double time, const Values& shown) {
        if (time >= result.reached) return;
        const IntervalBox& slice = result.tube.slices.at(std::lround(time / result.tube.width));
        for (std::size_t i = 0; i < shown.size(); ++i)
          furthest = std::max({furthest, slice.at(i).low - shown[i], shown[i] - slice.at(i).high});
      });
    }
    EXPECT_LE(furthest, slack) << "seed " << seed;
  }
  EXPECT_GE(completed, plants * 3 / 4);
}

// The slack is for the simulation's own error, which is largest where it steps over a kink.
TEST(Flowpipe, HoldsSimulationsOfRandomDifferentialEquations) { expect_simulations_inside(true, 50, 20, 2e-5); }
TEST(Flowpipe, HoldsSimulationsOfRandomDifferenceEquations) { expect_simulations_inside(false, 100, 30, 1e-12); }

TEST(Decision, RefutesWhatASimulationBreaksAndProvesWhatHasRoom) {
  int proved = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const RandomLoop drawn(random, seed % 3 == 0);
    double highest = -kInfinity;
    for (int run = 0; run < 30; ++run)
      drawn.simulate(random, [&](double /*time*/, const Values& shown) { highest = std::max(highest, shown[3]); });
    const auto decided = [&](double limit, std::size_t threads) {
      const ThreadLimit limited(threads);
      bool has_had_enough = false;
      const Settings settings{[&] { return has_had_enough; },
                              [&](const Progress& progress) { has_had_enough = progress.simulations > 1000; }};
      return decide(drawn.loop(), drawn.always(comparison("sum", Relation::kLessEqual, Rational::of_binary(limit))),
                    settings);
    };
    const Decision broken = decided(highest - 0.02, 1);
    ASSERT_TRUE(broken.counterexample) << "seed " << seed;
    EXPECT_GT(broken.counterexample->trajectory.back().shown[3], highest - 0.02);
    EXPECT_EQ(decided(highest - 0.02, 2).counterexample.value().start, broken.counterexample->start);
    const Decision roomy = decided(highest + 0.3, 1);
    EXPECT_EQ(decided(highest + 0.3, 2).progress.pieces, roomy.progress.pieces);
    proved += roomy.is_proved ? 1 : 0;
  }
  EXPECT_GE(proved, 10);
}

}  // namespace
}  // namespace lpcheck::reach
