#include "lib/reach/decision.hpp"
#include "solver/recurrent/history_search.hpp"
#include "tests/campaign/reference.hpp"
#include "tests/campaign/trials.hpp"

namespace lpcheck::campaign {
namespace {

constexpr std::size_t kStates = 2;
constexpr std::size_t kPeriods = 5;

/// Two states, a noise and an action. Each state's equation is a few random terms over those four.
class ReferenceLoop {
 public:
  ReferenceLoop(Random& random, bool is_continuous)
      : is_continuous_(is_continuous),
        start_(random, kStates, Region::Width::kWide),
        controller_(random, std::array{0.0, 0.0}, 1),
        noise_(chance(random, 0.5) ? 0 : 0.0625) {
    // The integrator below is accurate only where the equations are smooth.
    const std::size_t shapes = is_continuous ? kSmoothShapes : kShapes;
    for (std::size_t state = 0; state < kStates; ++state) {
      terms_.push_back({state, 0, state, state, is_continuous ? -0.5 : 0.5});
      terms_.push_back({state, 0, kStates + state, 0, 0.25});
      for (int term = 0; term < 2; ++term) {
        terms_.push_back({state, random.below(shapes), random.below(kStates + 2), random.below(kStates + 2),
                          random.uniform(-1, 1) * (is_continuous ? 1 : 0.3)});
      }
    }
  }

  [[nodiscard]] const Region& start() const { return start_; }
  [[nodiscard]] double period() const { return is_continuous_ ? 0.125 : 1; }

  /// The shares are those of the start, and then that of the noise in each period.
  template <typename Real>
  [[nodiscard]] Real highest_sum(const Shares& shares) const {
    std::vector<Real> noises;
    for (const double share : std::span(shares).subspan(kStates)) noises.push_back(Real(share) * 2 * noise_ - noise_);
    return highest_sum(start_.at<Real>(shares), noises);
  }

  /// Of x0 + x1, from the start to the end of the last period that has a noise.
  template <typename Real>
  [[nodiscard]] Real highest_sum(std::vector<Real> variables, const std::vector<Real>& noises) const {
    constexpr int kSubsteps = 8;
    variables.resize(kStates + 2);
    Real top = variables[0] + variables[1];
    for (const Real& noise : noises) {
      variables[kStates] = noise;
      variables[kStates + 1] = controller_.at(std::vector{variables[0], variables[1]})[0];
      for (int substep = 0; substep < (is_continuous_ ? kSubsteps : 1); ++substep) {
        variables = is_continuous_ ? integrated(variables, period() / kSubsteps) : changes(variables, 1);
        top = std::max<Real>(top, variables[0] + variables[1]);
      }
    }
    return top;
  }

  [[nodiscard]] reach::ClosedLoop written() const {
    reach::Plant plant{.period = is_continuous_ ? std::optional(Rational::of_binary(period())) : std::nullopt};
    reach::Expressions& e = plant.expressions;
    plant.noises.push_back({Bound{Rational::of_binary(-noise_)}, Bound{Rational::of_binary(noise_)}});
    plant.dynamics.assign(kStates, e.number(0));
    for (const Term& term : terms_) {
      const reach::Expr a = e.variable(term.first);
      const reach::Expr b = e.variable(term.second);
      const std::array<reach::Expr, kShapes> shapes{a,
                                                    e.multiply(a, e.apply(Operator::kCos, b)),
                                                    e.apply(Operator::kSin, e.multiply(a, b)),
                                                    e.apply(Operator::kTanh, a),
                                                    e.divide(a, e.add(e.number(2), e.multiply(b, b))),
                                                    e.apply(Operator::kAbs, a),
                                                    e.max(a, b)};
      reach::Expr& sum = plant.dynamics[term.state];
      sum = e.add(sum, e.multiply(e.number(Rational::of_binary(term.factor)), shapes.at(term.shape)));
    }
    plant.names = {{"x0", e.variable(0)}, {"x1", e.variable(1)}, {"sum", e.add(e.variable(0), e.variable(1))}};
    reach::Controller controller{Graph(kStates), {e.variable(0), e.variable(1)}};
    controller.outputs = {{controller_.applied_to({&controller.graph, Graph::kInputNode}).node, 0}};
    return {plant, controller, start_.box()};
  }

 private:
  static constexpr std::size_t kSmoothShapes = 5;
  static constexpr std::size_t kShapes = 7;

  struct Term {
    std::size_t state;
    std::size_t shape;
    std::size_t first;
    std::size_t second;
    double factor;
  };

  template <typename Real>
  static Real shaped(std::size_t shape, const Real& a, const Real& b) {
    using std::abs, std::cos, std::sin, std::tanh;
    switch (shape) {
      case 0: return a;
      case 1: return a * cos(b);
      case 2: return sin(a * b);
      case 3: return tanh(a);
      case 4: return a / (2 + b * b);
      case 5: return abs(a);
      default: return std::max(a, b);
    }
  }

  /// The equations' values, times `scale`. Those of the noise and the action are zero.
  template <typename Real>
  [[nodiscard]] std::vector<Real> changes(const std::vector<Real>& variables, double scale) const {
    std::vector<Real> sums(variables.size());
    for (const Term& term : terms_)
      sums[term.state] += shaped(term.shape, variables[term.first], variables[term.second]) * term.factor * scale;
    return sums;
  }

  /// One step of Runge and Kutta's classical method.
  template <typename Real>
  [[nodiscard]] std::vector<Real> integrated(const std::vector<Real>& from, double seconds) const {
    std::vector<Real> end = from;
    std::vector<Real> probe = from;
    for (const auto& [weight, ahead] : {std::pair(1, 0.5), std::pair(2, 0.5), std::pair(2, 1.0), std::pair(1, 0.0)}) {
      const std::vector<Real> change = changes(probe, seconds);
      for (std::size_t i = 0; i < from.size(); ++i) {
        end[i] += change[i] * weight / 6;
        probe[i] = from[i] + change[i] * ahead;
      }
    }
    return end;
  }

  bool is_continuous_;
  Region start_;
  ReferenceNetwork controller_;
  double noise_;
  std::vector<Term> terms_;
};

/// `always sum <= level`, for a while or for ever; or, with a sign of -1, `eventually sum >= -level`.
Trial try_loop(Random& random, double seconds, bool is_continuous) {
  using Kind = reach::Property::Kind;
  const ReferenceLoop loop(random, is_continuous);
  const int sign = !is_continuous && chance(random, 0.25) ? -1 : 1;
  const Peak peak =
      highest([&](const Shares& at) { return sign * loop.highest_sum<double>(at); }, kStates + kPeriods, random);
  const Limit limit = is_continuous ? Limit::near(loop.highest_sum<double>(peak.shares), peak.spread, random, 1e-5)
                                    : Limit::near(sign * loop.highest_sum<Precise>(peak.shares), peak.spread, random);
  reach::Property property{
      sign > 0 ? Kind::kAlways : Kind::kEventually,
      0,
      Rational::of_binary(kPeriods * loop.period()),
      comparison("sum", sign > 0 ? Relation::kLessEqual : Relation::kGreaterEqual, limit.level * sign),
      {"x0", "x1", "sum"}};
  if (!is_continuous && sign > 0 && chance(random, 0.2)) property.to.reset();

  const Deadline deadline(seconds);
  const reach::StopTest must_stop = [&] { return deadline.passed(); };
  const reach::ClosedLoop written = loop.written();
  // Followed alone, a set that is too small is not hidden by a counterexample that is found first.
  if (property.to && chance(random, 0.5)) {
    const reach::FlowRequest whole{.box = written.start.enclosure(), .effort = static_cast<int>(random.below(2))};
    const reach::Ending ending = reach::Flowpipe(written, property, must_stop).follow(whole).ending;
    return Trial::of(ending == reach::Ending::kHolds, false, limit.is_known_false);
  }
  const reach::Decision decision = reach::decide(written, property, {must_stop});
  Trial trial = Trial::of(decision.is_proved, decision.counterexample.has_value(), limit.is_known_false);
  if (!decision.counterexample) return trial;
  const double end = property.to ? kPeriods : decision.counterexample->trajectory.back().time;
  std::vector<Precise> noises;
  for (std::size_t period = 0; period < static_cast<std::size_t>(end); ++period) {
    const std::span<const Rational> noise = decision.counterexample->noise_in(period);
    noises.push_back(noise.empty() ? 0 : precise(noise.front()));
  }
  // A continuous trajectory may peak between the integrator's steps.
  const double tolerance = is_continuous ? 2e-3 : 1e-38;
  const auto start = loop.start().read(decision.counterexample->start);
  if (!start || sign * loop.highest_sum(*start, noises) < precise(limit.level) - tolerance)
    trial.objection = "the failing trajectory does not fail";
  return trial;
}

}  // namespace

Trial try_discrete_loop(Random& random, double seconds) { return try_loop(random, seconds, false); }
Trial try_continuous_loop(Random& random, double seconds) { return try_loop(random, seconds, true); }

Trial try_recurrent(Random& random, double seconds) {
  constexpr std::size_t kSteps = 4;
  const Region region(random, 1 + random.below(2), Region::Width::kWide);
  // From the states and the memory to y and, through a tanh, the next memory.
  const ReferenceNetwork reference(random, std::vector<double>(region.sides() + 1), 2);
  const auto last_output = [&]<typename Real>(std::vector<std::vector<Real>> history) {
    using std::tanh;
    std::vector<Real> outputs(2);
    for (std::vector<Real>& inputs : history) {
      inputs.push_back(tanh(outputs[1]));
      outputs = reference.at(inputs);
    }
    return outputs[0];
  };
  const auto history_at = [&]<typename Real>(const Shares& shares, Real /*kind*/) {
    std::vector<std::vector<Real>> history;
    for (std::size_t step = 0; step < kSteps; ++step)
      history.push_back(region.at<Real>(std::span(shares).subspan(step * region.sides())));
    return history;
  };
  const Peak peak =
      highest([&](const Shares& at) { return last_output(history_at(at, 0.0)); }, kSteps * region.sides(), random);
  const Limit limit = Limit::near(last_output(history_at(peak.shares, Precise())), peak.spread, random);

  Network network{Graph(region.sides(), 1)};
  Graph& graph = network.graph;
  const Signal outputs = reference.applied_to(Signal{&graph, Graph::kInputNode}.then({&graph, Graph::kMemoryNode}));
  graph.set_next_memory(outputs.slice(1, 1)(Operator::kTanh).node);
  network.names["y"] = graph.value_of({outputs.node});
  for (ValueId side = 0; side < region.sides(); ++side) network.names[region.box().names()[side]] = side;

  const Deadline deadline(seconds);
  const recurrent::HistorySearch search({network, region.box(), constant(true)},
                                        chance(random, 0.3) ? std::optional(kSteps) : std::nullopt,
                                        deadline.share(0.5));
  const recurrent::HistoryFinding found = search.find(comparison("y", Relation::kGreater, limit.level), deadline);
  Trial trial = Trial::of(found.verdict == Verdict::kUnsat, found.verdict == Verdict::kSat, limit.is_known_false);
  if (found.verdict != Verdict::kSat) return trial;
  std::vector<std::vector<Precise>> history;
  for (const Point& state : found.history) {
    if (const auto inside = region.read(state)) history.push_back(*inside);
  }
  if (history.size() < found.history.size() || last_output(history) < precise(limit.level) - 1e-38)
    trial.objection = "the failing history does not fail";
  return trial;
}

}  // namespace lpcheck::campaign
