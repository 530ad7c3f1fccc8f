#include "solver/recurrent/replay.hpp"

#include "lib/bounds/bounder.hpp"
#include "lib/network/composition.hpp"
#include "lib/network/tape.hpp"
#include "lib/reach/controller_pass.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::recurrent {
namespace {

/// One step, with the named values as its outputs.
reach::Controller step_of(const Network& network, std::span<const std::string> names) {
  Unrolled unrolled = unroll(network.graph, 1, InitialMemory::kInput);
  reach::Controller step{std::move(unrolled.graph)};
  for (const std::string& name : names)
    step.outputs.push_back(unrolled.steps[0][network.graph.slot_of(network.names.at(name))]);
  for (std::uint32_t m = 0; m < network.graph.memory(); ++m)
    step.next_memory.push_back(unrolled.steps[0][Slot{network.graph.next_memory(), m}]);
  return step;
}

/// The outputs at the last step, and then the next memory. Intervals are exact where nothing rounds.
IntervalBox run_in_intervals(const reach::Controller& step, const StateBox& box, const History& history) {
  std::vector<ValueId> wanted;
  for (const Slot slot : step.outputs) wanted.push_back(step.graph.value_of(slot));
  for (const Slot slot : step.next_memory) wanted.push_back(step.graph.value_of(slot));
  Bounder bounder(step.graph, wanted);
  IntervalBox ranges(wanted.size());
  for (const Point& state : history) {
    IntervalBox inputs = box.enclosure_of(state);
    inputs.insert(inputs.end(), ranges.end() - static_cast<std::ptrdiff_t>(step.memory()), ranges.end());
    if (!std::ranges::all_of(inputs, &Enclosure::is_bounded)) return {wanted.size(), Enclosure::whole()};
    bounder.bound_state(inputs);
    std::ranges::transform(wanted, ranges.begin(), [&](ValueId value) { return bounder.range(value); });
  }
  return ranges;
}

/// The outputs at the last step. Rounding errors fade here as the memory does, where intervals would multiply them.
IntervalBox run_in_affine_forms(const reach::Controller& step, const StateBox& box, const History& history) {
  reach::ControllerPass pass(step, Arithmetic::kReal);
  reach::AffineArithmetic arithmetic;
  reach::Zonotope memory{std::vector(step.memory(), reach::AffineArithmetic::constant({}))};
  IntervalBox ranges(step.outputs.size());
  for (const Point& state : history) {
    arithmetic.load(memory);
    std::vector<reach::Form> forms;
    for (const Enclosure side : box.enclosure_of(state)) forms.push_back(arithmetic.variable(side));
    forms.insert(forms.end(), memory.forms.begin(), memory.forms.end());
    pass.first_branch();
    pass.run(arithmetic, forms);
    if (pass.next_branch()) return {ranges.size(), Enclosure::whole()};
    std::ranges::transform(pass.outputs(), ranges.begin(), &reach::Form::range);
    forms.assign(pass.next_memory().begin(), pass.next_memory().end());
    arithmetic.reduce(forms, 0, 8 * forms.size());
    arithmetic.save(forms, memory);
  }
  return ranges;
}

/// In exact arithmetic, for all values of the box.
bool holds_throughout(const Formula& formula, const Box& values) {
  const Formula settled = map_atoms(flattened(formula), [&](const Atom& atom) {
    const Linear difference = atom.difference();
    Rational least = difference.constant;
    Rational greatest = difference.constant;
    for (const Term& term : difference.terms) {
      const Interval side = values.side(term.variable);
      if (!side.low || !side.high) return constant(false);
      const bool rises = term.coefficient.sign() > 0;
      least = least + term.coefficient * (rises ? side.low : side.high)->value;
      greatest = greatest + term.coefficient * (rises ? side.high : side.low)->value;
    }
    bool holds_for_each_sign = true;
    for (int sign = least.sign(); sign <= greatest.sign(); ++sign)
      holds_for_each_sign = holds_for_each_sign && holds(atom.relation, sign);
    return constant(holds_for_each_sign);
  });
  return holds(settled, {});
}

}  // namespace

bool replays(const NetworkProblem& problem, const History& history, const Formula& formula) {
  const StateBox& box = problem.box;
  const Formula domain = conjunction({box.exact().to_formula(box.names()), problem.assumed});
  if (!std::ranges::all_of(history, [&](const Point& state) { return holds(domain, state); })) return false;
  std::vector<std::string> outputs = variables(formula);
  std::erase_if(outputs, [&](const std::string& name) { return history.back().contains(name); });
  const reach::Controller step = step_of(problem.network, outputs);

  for (const auto& run : {run_in_intervals, run_in_affine_forms}) {
    const IntervalBox ranges = run(step, box, history);
    Box values;
    for (const auto& [name, value] : history.back()) values.intersect(name, {Bound{value}, Bound{value}});
    bool is_narrow = true;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (ranges[i].is_bounded()) values.intersect(outputs[i], exactly(ranges[i]));
      is_narrow = is_narrow && ranges[i].width() < 1e-9;
    }
    if (!holds_throughout(formula, values)) {
      if (is_narrow) return false;
      continue;
    }
    const std::map<std::string, double> plain = values_along(problem.network, box.names(), history).back();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Enclosure room = ranges[i].widened(1e-6 * (1 + ranges[i].magnitude()) + ranges[i].width());
      if (plain.at(outputs[i]) < room.low || plain.at(outputs[i]) > room.high)
        throw SelfCheckError("the evaluator and the bounds disagree on a sequence of states");
    }
    return true;
  }
  return false;
}

IntervalBox memory_after(const NetworkProblem& problem, const History& history) {
  return run_in_intervals(step_of(problem.network, {}), problem.box, history);
}

std::vector<std::map<std::string, double>> values_along(const Network& network, const std::vector<std::string>& states,
                                                        const History& history) {
  std::vector<NodeId> wanted;
  for (const auto& entry : network.names) wanted.push_back(network.graph.slot_of(entry.second).node);
  Tape<double> tape(network.graph, wanted, 1);
  std::vector<std::map<std::string, double>> steps;
  for (const Point& state : history) {
    for (std::size_t s = 0; s < states.size(); ++s) tape.values(Graph::kInputNode)[s] = state.at(states[s]).to_double();
    tape.forward();
    std::map<std::string, double>& values = steps.emplace_back();
    for (const auto& [name, value] : network.names) {
      const Slot slot = network.graph.slot_of(value);
      values[name] = tape.values(slot.node)[slot.index];
    }
    tape.advance();
  }
  return steps;
}

}  // namespace lpcheck::recurrent
