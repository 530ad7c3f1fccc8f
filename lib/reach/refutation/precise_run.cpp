#include "lib/reach/refutation/precise_run.hpp"

#include <boost/math/constants/constants.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>

namespace lpcheck::reach {
namespace {

using Long = boost::multiprecision::number<boost::multiprecision::cpp_bin_float<150>, boost::multiprecision::et_off>;

/// A number that is within `radius` of `middle`. It is undefined if the radius is no number.
struct Ball {
  Long middle;
  double radius = 0;

  /// For a computed middle. Ten of its digits are not trusted, which is far more than a function of it loses.
  static Ball computed(const Long& middle, double radius) {
    const double size = std::abs(middle.convert_to<double>());
    return size <= kLargestValue ? Ball{middle, radius * (1 + 8 * kRounding) + 1e-140 * (1 + size)} : undefined();
  }
  static Ball of(const Rational& number) {
    const std::string fraction = number.to_fraction();
    const std::size_t bar = fraction.find('/');
    const Long denominator = bar == std::string::npos ? Long(1) : Long(fraction.substr(bar + 1));
    return computed(Long(fraction.substr(0, bar)) / denominator, 0);
  }
  static Ball of(Enclosure range) { return range.is_bounded() ? Ball{range.middle(), radius_of(range)} : undefined(); }
  static Ball undefined() { return {0, Enclosure::undefined().low}; }

  [[nodiscard]] Enclosure range() const {
    const auto nearest = middle.convert_to<double>();
    if (radius == 0 && middle == nearest) return Enclosure::at(nearest);
    return bounded_or_undefined(Enclosure::at(nearest).widened(0).widened(radius));
  }
};

/// The error grows by at most the function's greatest slope.
Ball function_of(Operator function, const Ball& x) {
  constexpr double kLargestArgument = 1e5;
  const Enclosure over = x.range();
  const Enclosure image = activation_of(function).image(over);
  if (!image.is_bounded()) return Ball::undefined();
  const double least = std::max({over.low, -over.high, 0.0});
  switch (function) {
    case Operator::kAbs: return {abs(x.middle), x.radius};
    case Operator::kSquare: return Ball::computed(x.middle * x.middle, 2 * over.magnitude() * x.radius);
    case Operator::kReciprocal: return Ball::computed(1 / x.middle, x.radius / least / least);
    case Operator::kSqrt:
      return least > 0 ? Ball::computed(sqrt(x.middle), x.radius / std::sqrt(least)) : Ball::of(image);
    case Operator::kLog: return Ball::computed(log(x.middle), x.radius / least);
    default: break;
  }
  if (over.magnitude() > kLargestArgument) return Ball::of(image);
  switch (function) {
    case Operator::kSin: return Ball::computed(sin(x.middle), x.radius);
    case Operator::kCos: return Ball::computed(cos(x.middle), x.radius);
    case Operator::kTanh: return Ball::computed(1 - 2 / (exp(2 * x.middle) + 1), x.radius);
    case Operator::kExp: return Ball::computed(exp(x.middle), image.high * x.radius);
    default: return Ball::of(image);
  }
}

Ball operation_of(const Expressions::Node& node, const Ball& a, const Ball& b) {
  using enum Expressions::Kind;
  if (!a.range().is_defined() || !b.range().is_defined()) return Ball::undefined();
  switch (node.kind) {
    case kAdd: return Ball::computed(a.middle + b.middle, a.radius + b.radius);
    case kSubtract: return Ball::computed(a.middle - b.middle, a.radius + b.radius);
    case kMultiply:
      return Ball::computed(a.middle * b.middle, a.range().magnitude() * b.radius + b.range().magnitude() * a.radius);
    case kFunction: return function_of(node.function, a);
    case kMin:
    case kMax: {
      const Ball& taken = (a.middle < b.middle) == (node.kind == kMin) ? a : b;
      const bool is_clear = a.range().high < b.range().low || b.range().high < a.range().low;
      return {taken.middle, is_clear ? taken.radius : std::max(a.radius, b.radius)};
    }
    case kWrap: {
      const std::optional<Enclosure> shift = wrapping_shift(a.range());
      if (!shift || std::abs(shift->low) > 1e5) return Ball::of(kWrappedAngles);
      const double turns = std::round(shift->middle() / kTurn.low);
      return Ball::computed(a.middle + turns * boost::math::constants::two_pi<Long>(), a.radius);
    }
    default: return Ball::undefined();
  }
}

class PreciseRun {
 public:
  PreciseRun(const ClosedLoop& loop, const Property& property, const Point& start)
      : loop_(loop),
        property_(property),
        expressions_(loop.plant.expressions),
        condition_(property.formula, loop, expressions_),
        before_acting_(expressions_.needed_for(loop.controller.sensed)),
        controller_(loop.controller, Arithmetic::kReal),
        values_(expressions_.size()),
        variables_(loop.variables()),
        memory_(loop.controller.memory()) {
    for (std::size_t i = 0; i < loop.plant.states(); ++i) variables_[i] = Ball::of(start.at(loop.start.names()[i]));
    for (Expr expression = 0; expression < expressions_.size(); ++expression) {
      if (expressions_.is_number(expression)) values_[expression] = Ball::of(expressions_[expression].number);
    }
  }

  /// False if it cannot be told how the trajectory goes on.
  bool act(std::span<const Rational> noise, Moment& moment) {
    for (std::size_t i = 0; i < noise.size(); ++i) variables_[loop_.plant.states() + i] = Ball::of(noise[i]);
    for (const Expr expression : before_acting_) compute(expression);
    arithmetic_.clear();
    std::vector<Form> inputs;
    for (const Expr sensed : loop_.controller.sensed) inputs.push_back(arithmetic_.variable(values_[sensed].range()));
    for (const Enclosure range : memory_) inputs.push_back(arithmetic_.variable(range));
    controller_.first_branch();
    controller_.run(arithmetic_, inputs);
    if (controller_.next_branch()) return false;
    std::ranges::transform(controller_.next_memory(), memory_.begin(), &Form::range);
    for (const Form& input : inputs) moment.inputs.push_back(input.range.middle());
    for (const Form& output : controller_.outputs()) {
      variables_[loop_.plant.first_output() + moment.outputs.size()] = Ball::of(output.range);
      moment.outputs.push_back(output.range.middle());
    }
    for (Expr expression = 0; expression < expressions_.size(); ++expression) compute(expression);
    for (const std::string& name : property_.shown)
      moment.shown.push_back(values_[loop_.plant.names.at(name)].range().middle());
    return std::ranges::all_of(values_, [](const Ball& value) { return value.radius < kLargestValue; });
  }

  [[nodiscard]] Truth truth() const {
    std::vector<Enclosure> ranges;
    for (const Expr quantity : condition_.quantities()) ranges.push_back(values_[quantity].range());
    return condition_.over(ranges);
  }

  void move() {
    for (std::size_t i = 0; i < loop_.plant.states(); ++i) variables_[i] = values_[loop_.plant.dynamics[i]];
  }

  double take_work() { return controller_.arithmetic().take_work() + 3000 * static_cast<double>(values_.size()); }

 private:
  void compute(Expr expression) {
    const Expressions::Node& node = expressions_[expression];
    if (node.kind == Expressions::Kind::kVariable) values_[expression] = variables_[node.left];
    if (node.has_operands()) values_[expression] = operation_of(node, values_[node.left], values_[node.right]);
  }

  const ClosedLoop& loop_;
  const Property& property_;
  Expressions expressions_;
  Condition condition_;
  std::vector<Expr> before_acting_;
  ControllerPass controller_;
  AffineArithmetic arithmetic_;
  std::vector<Ball> values_;  ///< by expression
  std::vector<Ball> variables_;
  IntervalBox memory_;
};

}  // namespace

std::optional<Trajectory> run_precisely(const ClosedLoop& loop, const Property& property,
                                        const Counterexample& candidate, std::size_t steps, const StopTest& must_stop,
                                        double& work) {
  const Timetable timetable(loop.plant, property);
  const bool is_always = property.kind == Property::Kind::kAlways;
  PreciseRun run(loop, property, candidate.start);
  Trajectory trajectory;
  for (std::size_t step = 0; step <= std::min(steps, timetable.last()) && !must_stop(); ++step) {
    Moment& moment = trajectory.emplace_back(Moment{timetable.time(step)});
    const bool goes_on = run.act(candidate.noise_in(step), moment);
    work += run.take_work();
    if (!goes_on) break;
    if (step >= timetable.first_inside()) {
      const bool holds = run.truth() == Truth::kEverywhere;
      if (holds && (!is_always || step == timetable.last())) return trajectory;
      if (!holds && is_always) break;
    }
    run.move();
  }
  return std::nullopt;
}

}  // namespace lpcheck::reach
