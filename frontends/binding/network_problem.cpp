#include "frontends/binding/network_problem.hpp"

#include <algorithm>

#include "frontends/binding/logs/log_evidence.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/bounds/elements.hpp"
#include "lib/network/composition.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/z3/ranges.hpp"

namespace lpcheck {
namespace {

BoundInputs bind_for_proof(const ProgramFile& file, const NetworkRequest& request, const Trace* trace) {
  BoundInputs bound = bind_policy(request, {&file, trace, BindingContext::Comparison::kEveryStep});
  require_recorded_responses(bound);
  return bound;
}

Box usual_ranges(const Policy& policy) {
  Box ranges;
  if (const Task* task = known_task(policy)) {
    const BoxOption usual(task->state_box);
    for (const std::string& name : task->state_names) ranges.intersect(name, usual.range(name).value_or(Interval()));
  }
  return ranges;
}

void require_boundable_step(const Graph& graph, std::vector<ValueId> wanted) {
  if (!graph.is_recurrent()) return require_boundable(graph, wanted);
  std::ranges::copy(graph.values_of(graph.next_memory()), std::back_inserter(wanted));
  const Unrolled step = unroll(graph, 1, InitialMemory::kInput);
  for (ValueId& value : wanted) value = step.graph.value_of(step.steps[0][graph.slot_of(value)]);
  require_boundable(step.graph, wanted);
}

/// Setting up is quick but for hostile assumptions, and even an undecided result has to say what it is about.
constexpr double kLeastSecondsToSetUp = 1;

}  // namespace

Box extent_in(const Trace& trace, const std::vector<std::string>& states) {
  std::vector<Enclosure> sides(states.size(), {kInfinity, -kInfinity});
  trace.scan({states}, [&](const Batch& batch) {
    return [&] {
      for (std::size_t s = 0; s < states.size(); ++s) {
        const auto [low, high] = std::ranges::minmax(std::span(batch.columns[s]).first(batch.rows));
        sides[s] = {std::min(sides[s].low, low), std::max(sides[s].high, high)};
      }
    };
  });
  Box extent;
  for (std::size_t s = 0; s < states.size(); ++s)
    extent.intersect(states[s],
                     {Bound{Rational::of_decimal(sides[s].low)}, Bound{Rational::of_decimal(sides[s].high)}});
  return extent;
}

void require_no_score_as_choice(const Formula& formula, const Graph& graph,
                                const std::map<std::string, ValueId>& actions, const Binding& binding) {
  for_each_atom(formula, [&](const Atom& atom) {
    const std::optional<Threshold> test = as_threshold(atom);
    const bool is_exact = atom.relation == Relation::kEqual || atom.relation == Relation::kNotEqual;
    if (!test || !is_exact || test->value.floor() != test->value || !actions.contains(test->variable)) return;
    if (has_plateaus(graph, actions.at(test->variable))) return;
    refuse(
        "{} is compared with {} as a choice would be, but it is a real number that {} gives; for the choice, give "
        "--action {}, and for the number, write two inequalities",
        test->variable, test->value.to_string(), binding.policy,
        shell_word(actions.size() > 1 ? "argmax(" + binding.action + ")" : binding.action + ">0"));
  });
}

NetworkProblemBuilder::NetworkProblemBuilder(const ProgramFile& file, const NetworkRequest& request, const Trace* trace,
                                             Names names, const Deadline& deadline)
    : NetworkProblemBuilder(file, request, bind_for_proof(file, request, trace), trace, names, deadline) {}

NetworkProblemBuilder::NetworkProblemBuilder(const ProgramFile& file, const NetworkRequest& request, BoundInputs bound,
                                             const Trace* trace, Names names, const Deadline& deadline)
    : file_(file), request_(request), box_option_(request.box.value_or("")), bound_(std::move(bound)), trace_(trace) {
  if (!file.program.assumptions.empty())
    require_states(solver_.emplace(std::max(deadline.seconds_left() / 2, kLeastSecondsToSetUp)), file);
  scope_ = {.binding = bound_.binding,
            .inputs = bound_.text,
            .states = bound_.states,
            .reproduction = bound_.reproduction,
            .notes = bound_.notes};
  for (const std::string& name : file.program.variables()) {
    if (std::ranges::count(bound_.states, name) == 0) scope_.states.push_back(name);
  }
  box_option_.require_among(scope_.states);
  if (box_option_.accepts_trace() && trace == nullptr) refuse("--box trace needs --trace");
  if (trace != nullptr && !bound_.reproduction && !request.disowns_log())
    scope_.notes.push_back(
        fmt::format("{} has no responses or actions, so the network was not compared with it.", trace->name()));
  build_network(names);
}

void NetworkProblemBuilder::build_network(Names names) {
  for (ValueId id = 0; id < scope_.states.size(); ++id) {
    if (!network_.names.emplace(scope_.states[id], id).second)
      refuse("--state: {} comes twice", quote(scope_.states[id]));
  }
  PolicyGraph policy = bound_.graph_over(scope_.states);
  const Graph& graph = network_.graph = std::move(policy.graph);
  const std::vector<std::string> own = file_.program.neuron_names();
  std::vector<std::string> responses = numbered_names("z", policy.responses.size());
  for (std::size_t n = 0; n < own.size(); ++n) {
    if (network_.names.contains(own[n])) refuse("{} names both a state and a neuron; rename one", quote(own[n]));
    if (bound_.neuron_positions[n]) responses[*bound_.neuron_positions[n]] = own[n];
  }

  std::vector<ValueId> wanted;
  const auto name_output = [&](const std::string& name, Slot slot) {
    if (names == Names::kOfProgram && std::ranges::count(own, name) == 0) return true;
    wanted.push_back(graph.value_of(slot));
    return network_.names.emplace(name, wanted.back()).second;
  };
  for (std::size_t n = 0; n < responses.size(); ++n) name_output(responses[n], policy.responses[n]);
  for (std::size_t a = 0; a < policy.actions.size(); ++a) {
    const std::string name = fmt::format("a{}", a);
    if (!name_output(name, policy.actions[a])) {
      scope_.notes.push_back(fmt::format("{} is the program's own name here, not an action.", name));
    } else if (network_.names.contains(name)) {
      actions_.push_back(name);
    }
  }
  try {
    require_boundable_step(graph, wanted);
  } catch (const InputError& error) {
    refuse("{}: {}", request_.policy.name, error.what());
  }
}

void NetworkProblemBuilder::require_meant_actions(const Formula& formula) {
  const PolicyFile& policy = request_.policy;
  if (policy.rules || (policy.onnx && policy.onnx->options.action && bound_.action_width() == 1)) return;
  std::map<std::string, ValueId> actions;
  for (const std::string& name : actions_) actions[name] = network_.names.at(name);
  require_no_score_as_choice(formula, network_.graph, actions, scope_.binding);
  if (!scope_.reproduction || !scope_.reproduction->as_choice || (policy.onnx && policy.onnx->options.action)) return;
  for_each_atom(formula, [&](const Atom& atom) {
    if (as_threshold(atom).value_or(Threshold()).variable != "a0") return;
    AssumptionLog::note(
        {Assumption::Kind::kAction, "--action",
         fmt::format("{}: a0 is taken as its first score, although in {} the action is the choice; --action {} "
                     "makes a0 the choice, and --action {} confirms the score",
                     policy.name, trace_->name(), shell_word("argmax(" + scope_.binding.action + ")"),
                     shell_word(scope_.binding.action))});
  });
}

std::vector<std::string> NetworkProblemBuilder::names() const {
  std::vector<std::string> all;
  for (const auto& entry : network_.names) all.push_back(entry.first);
  return all;
}

Interval NetworkProblemBuilder::extent_of(const std::string& state) {
  if (!extent_) extent_ = extent_in(*trace_, scope_.states);
  return extent_->side(state);
}

/// A robot that stood still gives a box in which anything can be proved.
void NetworkProblemBuilder::assume_ranges(const Scope& scope) const {
  constexpr std::size_t kMostRangesShown = 4;
  std::vector<std::string> ranges;
  for (const std::string& name : scope.ranges_from_trace)
    ranges.push_back(print_name(name) + " in " + print(scope.box.side(name)));
  AssumptionLog::note(
      {Assumption::Kind::kRange, "--box",
       fmt::format("{}: the box is only this log's extent, with {}; give the true ranges with state lines "
                   "or --box, or accept these with --box trace",
                   trace_->name(), abridge(ranges, kMostRangesShown)),
       box_option_.accepts_trace()});
}

Scope NetworkProblemBuilder::scope_over(const Box& stated) {
  Scope scope = scope_;
  const Program& program = file_.program;
  const std::vector<std::string> constrained = variables(program.domain());
  const Box usual = usual_ranges(request_.policy.policy);
  for (const std::string& name : scope.states) {
    Interval side = program.ranges().side(name);
    if (const std::optional<Interval> given = box_option_.range(name)) side.intersect(*given);
    if (!side.length() && solver_ && std::ranges::count(constrained, name) > 0)
      side.intersect(range_of(*solver_, program.domain(), name).value_or(Interval()));
    Interval narrowed = side;
    if (!network_.graph.is_recurrent()) narrowed.intersect(stated.side(name));
    if (!side.length() && narrowed.length()) side = narrowed;
    if (!side.length() && trace_ != nullptr) {
      side.intersect(extent_of(name));
      scope.ranges_from_trace.push_back(name);
    }
    if (!side.length() && usual.side(name).length()) side.intersect(usual.side(name));

    if (!side.length()) {
      refuse(
          "{} has no range; give it one in {}, with --box '{}=LOW:HIGH', or take its extent with --trace LOG --box "
          "trace",
          print_name(name), file_.name, printable(name));
    }
    if (side.empty()) {
      refuse("the box has no value of {} within its range in {}, {}", print_name(name), file_.name,
             print(program.ranges().side(name)));
    }
    if (!enclose(side.low->value).hull(enclose(side.high->value)).is_bounded())
      refuse("the range of {} goes beyond {}", print_name(name), kLargestValue);
    scope.box.intersect(name, side);
  }
  if (!scope.ranges_from_trace.empty()) assume_ranges(scope);
  if (!solver_) return scope;
  const Verdict inhabited = solver_->check(conjunction({program.domain(), scope.box.to_formula(scope.states)}));
  if (inhabited == Verdict::kUnsat) refuse("no state of the box satisfies the assumptions of {}", file_.name);
  if (inhabited == Verdict::kUnknown)
    refuse("time ran out before a state of the box was found to satisfy the assumptions of {}; raise --timeout",
           file_.name);
  return scope;
}

ScopedProblem NetworkProblemBuilder::over_box(const Box& stated) && {
  scope_ = scope_over(stated);
  const StateBox box(scope_.states, scope_.box);
  return {{std::move(network_), box, box.simplified(file_.program.domain())}, std::move(scope_)};
}

}  // namespace lpcheck
