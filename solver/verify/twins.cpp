#include "solver/verify/twins.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "lib/network/composition.hpp"
#include "lib/network/outputs.hpp"
#include "solver/network/claim_cases.hpp"

namespace lpcheck {
namespace {

std::string noise_input(const Twin& twin, const std::string& state) { return twin.variable(state) + " - " + state; }

Network side_by_side(const Network& original, std::span<const Twin> twins, std::span<const std::string> inputs) {
  const std::size_t states = original.graph.inputs();
  Network all{Graph(inputs.size())};
  Graph& graph = all.graph;
  Subgraph policy(graph, original.graph);
  const Signal state{&graph, graph.slice(Graph::kInputNode, 0, states)};
  const auto add_policy = [&](NodeId at, const Twin* twin) {
    const Inlined applied = policy.apply(at);
    for (const auto& [name, value] : original.names)
      all.names[twin != nullptr ? twin->variable(name) : name] = graph.value_of(applied[original.graph.slot_of(value)]);
  };
  add_policy(state.node, nullptr);
  std::size_t next_input = states;
  for (const Twin& twin : twins) {
    Signal changed = state;
    if (twin.map)
      changed.node = Subgraph(graph, twin.map->graph, twin.name + '.').apply(state.node)[twin.map->observation];
    // Adding 0 keeps a twin's states apart from the inputs, each of which must have just one name.
    const bool moves = twin.within && inputs.size() > states;
    changed = moves ? changed + Signal{&graph, graph.slice(Graph::kInputNode, next_input, states)} : changed + 0.0;
    if (moves) next_input += states;
    add_policy(changed.node, &twin);
  }
  for (auto input = static_cast<ValueId>(states); input < inputs.size(); ++input) all.names[inputs[input]] = input;
  return all;
}

}  // namespace

TwinNetwork::TwinNetwork(const Network& original, std::span<const std::string> states, std::vector<Twin> used,
                         std::span<const double> deviations)
    : twins(std::move(used)), inputs(states.begin(), states.end()), state_count(states.size()) {
  for (const Twin& twin : twins) {
    for (std::size_t s = 0; twin.within && s < states.size(); ++s) {
      const Rational reach = *twin.within * Rational::of_decimal(deviations[s]);
      noise.intersect(inputs.emplace_back(noise_input(twin, states[s])), {Bound{-reach}, Bound{reach}});
    }
  }
  network = side_by_side(original, twins, inputs);
  at_rest = side_by_side(original, twins, states);
}

std::vector<std::pair<std::string, Point>> TwinNetwork::states_at(const Point& point) const {
  const std::span<const std::string> states = std::span(inputs).first(state_count);
  std::vector<double> numbers;
  for (const std::string& state : states) numbers.push_back(point.at(state).to_double());
  std::vector<std::pair<std::string, Point>> all;
  for (const Twin& twin : twins) {
    Point& changed = all.emplace_back(twin.name, Point()).second;
    const std::vector<double> mapped =
        twin.map ? evaluate_slots(twin.map->graph, slots_of_node(twin.map->graph, twin.map->observation), {numbers})[0]
                 : numbers;
    for (std::size_t s = 0; s < states.size(); ++s) {
      if (const auto moved = point.find(noise_input(twin, states[s])); moved != point.end()) {
        changed[states[s]] = point.at(states[s]) + moved->second;
      } else if (std::isfinite(mapped[s])) {
        changed[states[s]] = Rational::of_decimal(mapped[s]);
      }
    }
  }
  return all;
}

Point TwinNetwork::inputs_at(Point state, std::span<const std::pair<std::string, Point>> twin_states) const {
  for (std::size_t t = 0; t < twins.size(); ++t) {
    if (!twins[t].within) continue;
    for (const auto& [name, value] : twin_states[t].second) state[noise_input(twins[t], name)] = value - state.at(name);
  }
  return state;
}

std::unique_ptr<const DifferenceProof> TwinNetwork::difference_proof(const StateBox& box,
                                                                     const Formula& formula) const {
  const Formula rest = box.simplified(formula);
  std::vector<ValueId> original;
  for (const std::string& name : variables(rest)) {
    for (const Twin& twin : twins) {
      if (name.starts_with(twin.variable("")))
        original.push_back(network.names.at(name.substr(twin.variable("").size())));
    }
  }
  std::optional<Cases> cases = Cases::of(network, box.enclosure(), rest);
  if (!cases || original.empty() || cases->constraints.empty()) return nullptr;
  return std::make_unique<const DifferenceProof>(network.graph, original, std::move(*cases), box.enclosure());
}

ClaimAnswer decide_with_twins(const TwinNetwork& twins, const NetworkProblem& problem, const Question& claim,
                              const ClaimTally* recorded, const ClaimGoal& goal, const Deadline& deadline) {
  // As shares of the time that is left. Whichever method suits a claim is mostly the quicker by far.
  struct Turn {
    double search;
    double difference;
  };
  constexpr std::array kTurns{Turn{0.005, 0.05}, Turn{0.1, 0.5}};
  const auto find = [&](const Formula& formula, const Deadline& own) {
    return answer_about_network(problem, {formula}, recorded, own).as_search();
  };
  const std::optional<StateBox> box = problem.box.narrowed_by(claim.premise);
  std::unique_ptr<const DifferenceProof> proof;
  Verdict broken = Verdict::kUnknown;
  for (const Turn turn : kTurns) {
    if (!box || broken != Verdict::kUnknown) break;
    broken = find(claim.sought(), deadline.share(turn.search)).verdict;
    if (broken != Verdict::kUnknown || deadline.passed()) break;
    if (!proof) proof = twins.difference_proof(*box, conjunction({problem.assumed, claim.sought()}));
    if (!proof) break;
    if (proof->rules_out(box->enclosure(), std::numeric_limits<std::size_t>::max(), deadline.share(turn.difference)))
      broken = Verdict::kUnsat;
  }
  if (broken != Verdict::kUnsat) return decide_by_cases(problem, claim, recorded, goal, deadline);

  ClaimAnswer answer{{decide(claim, [&](const Formula& formula, Seeking seeking) {
    return seeking == Seeking::kWitness ? Searched{Verdict::kUnsat} : find(formula, deadline);
  })}};
  if (goal.gap && answer.outcome == QueryOutcome::kProved) answer.violated_volume = Enclosure::at(0);
  return answer;
}

Formula by_single_choices(const Network& network, const Formula& formula) {
  constexpr std::size_t kMostChoices = 32;
  return map_atoms(formula, [&](const Atom& atom) {
    const std::vector<Term> terms = atom.difference().terms;
    const std::size_t choices =
        terms.size() == 2 ? score_slots(network.graph, network.names.at(terms[0].variable)).size() : 0;
    if (choices == 0 || choices > kMostChoices) return comparison(atom);
    // As implications, so that the negation has one alternative for each choice.
    std::vector<Formula> each;
    for (std::size_t c = 0; c < choices; ++c) {
      each.push_back(disjunction({comparison(terms[0].variable, Relation::kNotEqual, Rational::of_count(c)),
                                  comparison(atom.given(terms[0].variable, Rational::of_count(c)))}));
    }
    return conjunction(std::move(each));
  });
}

}  // namespace lpcheck
