#include "solver/recurrent/windows.hpp"

#include <fmt/core.h>

#include "lib/network/composition.hpp"

namespace lpcheck::recurrent {
namespace {

std::vector<std::vector<std::string>> names_by_step(const NetworkProblem& problem, std::size_t steps) {
  std::vector<std::vector<std::string>> all(steps, problem.box.names());
  for (std::size_t step = 0; step + 1 < steps; ++step) {
    for (std::size_t s = 0; s < all[step].size(); ++s)
      all[step][s] = unused_name(fmt::format("state {} at step {}", s, step), problem.network);
  }
  return all;
}

Formula renamed(const Formula& formula, const std::vector<std::string>& from, const std::vector<std::string>& to) {
  return map_atoms(formula, [&](Atom atom) {
    for (Linear* side : {&atom.left, &atom.right}) {
      for (Term& term : side->terms) term.variable = to.at(std::ranges::find(from, term.variable) - from.begin());
    }
    return comparison(std::move(atom));
  });
}

NetworkProblem unrolled_problem(const NetworkProblem& recurrent, const std::vector<std::vector<std::string>>& names,
                                const std::optional<IntervalBox>& memory) {
  const Graph& step = recurrent.network.graph;
  const std::vector<std::string>& states = recurrent.box.names();
  std::vector<std::string> inputs;
  Box box;
  std::vector<Formula> assumed;
  for (const std::vector<std::string>& own : names) {
    for (std::size_t s = 0; s < states.size(); ++s)
      box.intersect(inputs.emplace_back(own[s]), recurrent.box.exact().side(states[s]));
    assumed.push_back(renamed(recurrent.assumed, states, own));
  }
  for (std::size_t m = 0; memory && m < memory->size(); ++m)
    box.intersect(inputs.emplace_back(unused_name(fmt::format("memory {}", m), recurrent.network)),
                  exactly((*memory)[m]));

  Unrolled unrolled = unroll(step, names.size(), memory ? InitialMemory::kInput : InitialMemory::kZero);
  Network network{std::move(unrolled.graph)};
  for (ValueId id = 0; id < inputs.size(); ++id) network.names[inputs[id]] = id;
  for (const auto& [name, value] : recurrent.network.names) {
    if (network.names.contains(name)) continue;
    Slot slot = unrolled.steps.back()[step.slot_of(value)];
    // An output that only repeats an input would pass for a state.
    if (network.graph.value_of(slot) < inputs.size())
      slot = {(Signal{&network.graph, slot.node}.slice(slot.index, 1) * 1.0).node, 0};
    network.names[name] = network.graph.value_of(slot);
  }
  return {std::move(network), StateBox(inputs, box), flattened(conjunction(std::move(assumed)))};
}

}  // namespace

Window::Window(const NetworkProblem& recurrent, std::size_t steps, const std::optional<IntervalBox>& memory)
    : names_(names_by_step(recurrent, steps)), problem_(unrolled_problem(recurrent, names_, memory)) {}

History Window::steps_of(const Point& point) const {
  History history;
  for (const std::vector<std::string>& own : names_) {
    Point& state = history.emplace_back();
    for (std::size_t s = 0; s < own.size(); ++s) state[names_.back()[s]] = point.at(own[s]);
  }
  return history;
}

std::string unused_name(std::string wanted, const Network& network) {
  while (network.names.contains(wanted)) wanted += '\'';
  return wanted;
}

Interval exactly(Enclosure range) {
  return {Bound{Rational::of_binary(range.low)}, Bound{Rational::of_binary(range.high)}};
}

}  // namespace lpcheck::recurrent
