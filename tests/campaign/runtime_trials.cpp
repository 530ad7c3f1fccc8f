// Claims about a float32 runtime. Each limit is near the highest value that some order of summation gives, which in a
// narrow box lies above every real value.
#include "lib/difference/gap_bracket.hpp"
#include "lib/reach/flowpipe.hpp"
#include "lib/search/proof_search.hpp"
#include "lib/support/error.hpp"
#include "solver/network/claim.hpp"
#include "solver/recurrent/history_search.hpp"
#include "tests/campaign/reference.hpp"
#include "tests/campaign/trials.hpp"

namespace lpcheck::campaign {
namespace {

constexpr std::array kSummations{Summation::kForwards, Summation::kBackwards, Summation::kInPairs, Summation::kFromBias,
                                 Summation::kFused};

ReferenceNetwork float32_network(Random& random, std::span<const double> middle, std::size_t outputs) {
  ReferenceNetwork network(random, middle, outputs);
  network.round_weights();
  return network;
}

/// As a bound policy is: its input is converted, and every node after that has the type.
Signal in_float32(const ReferenceNetwork& network, Signal input) {
  Graph& graph = *input.graph;
  const NodeId converted = graph.cast(input.node, Precision::kFloat32);
  const Signal outputs = network.applied_to({&graph, converted});
  graph.set_precision(converted, Precision::kFloat32);
  return outputs;
}

/// The limits that hold leave room for what the bounds must allow.
Limit float32_limit(const std::function<double(const Shares&, Summation)>& value, std::size_t sides, Random& random) {
  const auto in_worst_order = [&](const Shares& at) {
    double worst = -kInfinity;
    for (const Summation order : kSummations) worst = std::max(worst, value(at, order));
    return worst;
  };
  const Peak peak = highest(in_worst_order, sides, random);
  const double reached = in_worst_order(peak.shares);
  if (chance(random, 0.6)) return {rational(Precise(reached) - 1e-13 * (1 + std::abs(reached))), true};
  return {rational(Precise(reached) + (peak.spread + 1e-3) * power_of_ten(random, -1, 1)), false};
}

struct Float32Subject {
  explicit Float32Subject(Random& random)
      // So many sides bring in the quadratic bounds.
      : region(random, chance(random, 0.15) ? 12 : 1 + random.below(3), Region::Width::kAny),
        reference(float32_network(random, region.at<double>(Shares(region.sides(), 0.5)), 1)),
        network{Graph(region.sides())},
        limit(float32_limit([&](const Shares& at, Summation order) { return output(at, order); }, region.sides(),
                            random)) {
    network.names["y"] = network.graph.value_of({in_float32(reference, {&network.graph, Graph::kInputNode}).node});
    for (ValueId side = 0; side < region.sides(); ++side) network.names[region.box().names()[side]] = side;
  }

  [[nodiscard]] double output(const Shares& at, Summation order) const {
    return reference.in_float32(region.at<double>(at), order)[0];
  }

  Region region;
  ReferenceNetwork reference;
  Network network;
  Limit limit;
};

Question at_most(const Rational& level) { return {constant(true), comparison("y", Relation::kLessEqual, level)}; }

}  // namespace

Trial try_float32_requirement(Random& random, double seconds) {
  const Float32Subject subject(random);
  const ClaimAnswer answer = decide_claim({subject.network, subject.region.box(), constant(true)},
                                          at_most(subject.limit.level), nullptr, {}, Deadline(seconds));
  return Trial::of(answer.outcome == QueryOutcome::kProved, answer.outcome == QueryOutcome::kRefuted,
                   subject.limit.is_known_false);
}

/// The proof is made in real arithmetic, as an older one was.
Trial try_float32_saved_proof(Random& random, double seconds) try {
  const Float32Subject subject(random);
  Network exact = subject.network;
  exact.graph.make_exact();
  const auto obligation = [&](const Network& network) {
    return proof::Obligation(network, subject.region.box().names(), subject.region.box().exact(),
                             at_most(subject.limit.level).sought());
  };
  const std::optional<proof::Tree> tree = find_proof(exact.graph, obligation(exact), Deadline(seconds));
  if (!tree) return Trial::of(false, false, subject.limit.is_known_false);
  using Outcome = proof::CheckResult::Outcome;
  const Outcome outcome = obligation(subject.network).check(*tree, Deadline::never()).outcome;
  return Trial::of(outcome == Outcome::kAccepted, outcome == Outcome::kRejected, subject.limit.is_known_false);
} catch (const InputError&) {
  return {};  // the checker refuses products and quotients of two values
}

Trial try_float32_difference(Random& random, double seconds) {
  const Float32Subject subject(random);
  ReferenceNetwork changed = subject.reference;
  changed.perturb(random, power_of_ten(random, -6.5, -4));
  changed.round_weights();
  const auto gap_at = [&](const Shares& at, Summation order) {
    return std::abs(changed.in_float32(subject.region.at<double>(at), order)[0] -
                    subject.output(at, Summation::kForwards));
  };
  const Limit limit = float32_limit(gap_at, subject.region.sides(), random);
  NetworkPair pair{Graph(subject.region.sides())};
  pair.old_action = in_float32(subject.reference, {&pair.graph, Graph::kInputNode}).node;
  pair.new_action = in_float32(changed, {&pair.graph, Graph::kInputNode}).node;
  const Precise level = precise(limit.level);
  const auto is_met = [&, rounds = 0](Enclosure gap) mutable { return gap.high <= level || ++rounds > 4; };
  const GapBracket bracket = bracket_gap(pair, subject.region.box(), {is_met}, Deadline(seconds));
  // Two copies of one model are taken to run on one runtime.
  if (bracket.identical) return {};
  return Trial::of(bracket.gap.high <= level, bracket.gap.low > level, limit.is_known_false);
}

/// The state x0 adds up the actions, and the others stay as they are.
Trial try_float32_loop(Random& random, double seconds) {
  constexpr int kActions = 3;
  const Float32Subject subject(random);
  const Region& start = subject.region;
  const auto highest_x0 = [&](const Shares& at, Summation order) {
    std::vector<double> state = start.at<double>(at);
    double top = state[0];
    for (int period = 0; period < kActions; ++period)
      top = std::max(top, state[0] += subject.reference.in_float32(state, order)[0]);
    return top;
  };
  const Limit limit = float32_limit(highest_x0, start.sides(), random);

  reach::Plant plant;
  reach::Expressions& e = plant.expressions;
  reach::Controller controller{subject.network.graph};
  for (std::size_t s = 0; s < start.sides(); ++s) {
    plant.names[start.box().names()[s]] = controller.sensed.emplace_back(e.variable(s));
    plant.dynamics.push_back(s == 0 ? e.add(e.variable(0), e.variable(start.sides())) : e.variable(s));
  }
  controller.outputs = {controller.graph.slot_of(subject.network.names.at("y"))};
  const reach::ClosedLoop loop{plant, controller, start.box()};
  const reach::Property property{reach::Property::Kind::kAlways, 0, Rational(kActions),
                                 comparison("x0", Relation::kLessEqual, limit.level)};
  const Deadline deadline(seconds);
  const reach::StopTest must_stop = [&] { return deadline.passed(); };
  const reach::Ending ending =
      reach::Flowpipe(loop, property, must_stop).follow({.box = start.box().enclosure()}).ending;
  return Trial::of(ending == reach::Ending::kHolds, false, limit.is_known_false);
}

/// The memory is mixed as a GRU's is, and y is the new memory.
Trial try_float32_recurrent(Random& random, double seconds) {
  constexpr std::size_t kSteps = 3;
  const Region region(random, 1, Region::Width::kAny);
  const ReferenceNetwork reference = float32_network(random, std::array{region.at<double>(Shares{0.5})[0], 0.0}, 2);
  const auto last_memory = [&](const Shares& at, Summation order) {
    float memory = 0;
    for (std::size_t step = 0; step < kSteps; ++step) {
      const std::vector<float> sums =
          reference.in_float32({region.at<double>(std::span(at).subspan(step))[0], memory}, order);
      const float fresh = std::tanh(sums[0]);
      const float gate = 1 / (1 + std::exp(-sums[1]));
      memory = order == Summation::kBackwards ? (1 - gate) * fresh + gate * memory : fresh + gate * (memory - fresh);
    }
    return double{memory};
  };
  const Limit limit = float32_limit(last_memory, kSteps, random);

  Network network{Graph(1, 1)};
  Graph& graph = network.graph;
  const Signal memory{&graph, Graph::kMemoryNode};
  const Signal sums = in_float32(reference, Signal{&graph, Graph::kInputNode}.then(memory));
  const Signal fresh = sums.slice(0, 1)(Operator::kTanh);
  const Signal gate = sums.slice(1, 1)(Operator::kSigmoid);
  const Signal next = fresh + gate * (memory - fresh);
  graph.set_precision(sums.node, Precision::kFloat32);
  graph.set_next_memory(next.node);
  network.names = {{"x0", 0}, {"y", graph.value_of({next.node})}};

  const Deadline deadline(seconds);
  const recurrent::HistorySearch search({network, region.box(), constant(true)},
                                        chance(random, 0.7) ? std::optional(kSteps) : std::nullopt,
                                        deadline.share(0.5));
  const Verdict verdict = search.find(comparison("y", Relation::kGreater, limit.level), deadline).verdict;
  return Trial::of(verdict == Verdict::kUnsat, verdict == Verdict::kSat, limit.is_known_false);
}

}  // namespace lpcheck::campaign
