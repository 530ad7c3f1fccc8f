#include "frontends/inputs/bound_requirements.hpp"

#include <algorithm>
#include <filesystem>

#include "grammar/names.hpp"
#include "grammar/observe.hpp"
#include "grammar/printer.hpp"
#include "lib/bounds/elements.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A box that holds every state that satisfies a flattened formula. Alternatives give their hull.
Box bounding_box(const Formula& flat) {
  if (flat.kind != Formula::Kind::kAnd && flat.kind != Formula::Kind::kOr) return Box::of(flat).value_or(Box());
  std::optional<Box> whole;
  for (const Formula& operand : flat.operands) {
    const Box part = bounding_box(operand);
    if (!whole || (flat.kind == Formula::Kind::kOr && whole->empty())) {
      whole = part;
    } else if (flat.kind == Formula::Kind::kAnd) {
      whole->intersect(part);
    } else if (!part.empty()) {
      Box hull;
      for (auto [name, side] : whole->sides()) {
        side.include(part.side(name));
        hull.intersect(name, side);
      }
      whole = hull;
    }
  }
  return whole.value_or(Box());
}

/// A premise that no state meets is vacuous in any box, so it is given the smallest.
Box stated_ranges(const Formula& premise, const std::vector<std::string>& states, const Box& declared) {
  Box stated = bounding_box(flattened(premise));
  if (!stated.empty()) return stated;
  stated = {};
  for (const std::string& name : states) {
    const Bound anywhere{declared.side(name).simple_point()};
    stated.intersect(name, {anywhere, anywhere});
  }
  return stated;
}

/// Runs `step`, and puts a line of the file before any error that does not start with one.
template <typename Step>
void at_line(const std::string& file, std::size_t line, const Step& step) {
  try {
    step();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(file + ':')) throw;
    refuse("{}:{}: {}", file, line, error.what());
  }
}

bool is_numbered_output(const std::string& name, const Binding& binding) {
  return std::ranges::count(numbered_names("a", binding.action_width), name) > 0 ||
         std::ranges::count(numbered_names("z", binding.neurons), name) > 0;
}

/// A name that could be a state or an output, or a state that only seems to feed the network, would give a verdict
/// about something other than what was meant.
void require_plain_states(const ProgramFile& file, const std::vector<Requirement>& requirements, const Scope& scope) {
  for (const Requirement& requirement : requirements) {
    for (const std::string& name : requirement.variables()) {
      if (std::ranges::count(scope.states, name) == 0 || !is_numbered_output(name, scope.binding)) continue;
      refuse("{}:{}: {} is a state here, and also {} of {}; rename the state. Actions and responses are not declared",
             file.name, requirement.line(), name, name.starts_with('a') ? "an action" : "a response",
             scope.binding.policy);
    }
  }
  const std::vector<std::string> declared = file.program.variables();
  const auto undeclared = std::ranges::find_if(
      scope.states, [&](const std::string& name) { return std::ranges::count(declared, name) == 0; });
  if (undeclared == scope.states.end()) return;
  const std::vector<std::string> fed = parse_observation(scope.inputs, {}).states;
  for (const State& state : file.program.states) {
    if (std::ranges::count(fed, state.name) > 0) continue;
    refuse("{}:{}: {} does not feed {}, which takes the undeclared {}; rename the state, or add an observe line",
           file.name, state.source.line, print_name(state.name), scope.binding.policy, print_name(*undeclared));
  }
}

void require_columns(const Trace& trace, const std::vector<std::string>& names, const std::string& file,
                     std::size_t line) {
  for (const std::string& name : names) {
    if (trace.has(name)) continue;
    refuse("{}:{}: {} has no column {}{} (with --policy, the network gives the actions and responses)", file, line,
           trace.name(), quote(name), suggestion(name, trace.columns()));
  }
}

BoundRequirement bound_to_names(const Requirement& requirement, const std::vector<std::string>& names,
                                const ProgramFile& file) {
  const auto [premise, conclusion] = resolve(requirement, names, file.program, file.name);
  return {requirement.name, requirement.text, requirement.line(), {premise, conclusion}};
}

void require_count(const VnnLibFile& file, const std::vector<std::size_t>& lines, std::size_t wanted,
                   std::string_view noun, const std::string& policy) {
  if (lines.size() == wanted) return;
  refuse("{}:{}: the file declares {}, but {} has {}", file.name, lines[std::min(wanted, lines.size() - 1)],
         counted(lines.size(), noun), policy, wanted);
}

/// The model as it is stored, with no task's clipping or choice.
Network stored_network(const VnnLibFile& file, const PolicyFile& policy) {
  const Graph& graph = policy.policy.graph;
  if (graph.is_recurrent()) refuse("{} is recurrent, and VNN-LIB speaks of one step; give --memory none", policy.name);
  const std::span<const ValueId> outputs = graph.values_of(policy.policy.action);
  require_count(file, file.property.input_lines, graph.inputs(), "input", policy.name);
  require_count(file, file.property.output_lines, outputs.size(), "output", policy.name);
  try {
    require_boundable(graph, outputs);
  } catch (const InputError& error) {
    refuse("{}: {}", policy.name, error.what());
  }
  Network network{graph};
  for (ValueId i = 0; i < graph.inputs(); ++i) network.names[fmt::format("X_{}", i)] = i;
  for (std::size_t j = 0; j < outputs.size(); ++j) network.names[fmt::format("Y_{}", j)] = outputs[j];
  return network;
}

}  // namespace

NetworkProblem BoundRequirements::problem_of(const BoundRequirement& requirement) const {
  const StateBox box(states, requirement.box);
  return {network.value(), box, box.simplified(domain)};
}

ProgramFile with_rules(ProgramFile specification, const ProgramFile& rules) {
  Program& program = specification.program;
  if (!program.neurons.empty()) {
    refuse("{}:{}: the file has neurons of its own, so those of --program would be ambiguous", specification.name,
           program.neurons.front().source.line);
  }
  program.neurons = rules.program.neurons;
  const bool observes = read_observe(program, specification.name).has_value();
  for (const Statement* line : statements_of(rules.program, "observe")) {
    if (!observes) program.statements.push_back(*line);
  }
  if (program.states.empty()) {
    program.states = rules.program.states;
    std::ranges::copy(rules.program.assumptions, std::back_inserter(program.assumptions));
    return specification;
  }
  const std::vector<std::string> declared = program.variables();
  for (const RuleRef ref : program.rule_refs()) {
    for (const std::string& name : variables(program.rule(ref).formula)) {
      if (std::ranges::count(declared, name) > 0) continue;
      refuse("{}:{}: {} is not a state of {}{}", rules.name, program.rule(ref).source.line, quote(name),
             specification.name, suggestion(name, declared));
    }
  }
  return specification;
}

void require_settled(const Binding& binding) {
  if (open_among(binding.assumptions).empty()) return;
  std::string message = "the binding is ambiguous, and nothing is verified on a guess. Confirm or change each choice:";
  for (const Assumption& guess : open_among(binding.assumptions)) message += "\n  " + guess.message;
  throw InputError(message);
}

BoundRequirements bind_requirements(const ProgramFile& file, const std::vector<Requirement>& requirements,
                                    const NetworkRequest& request, const Trace* trace) {
  // Rules take the states themselves, so the requirements of their teacher serve for them as they are.
  if (const Statement* observe = only_statement(file.program, "observe", file.name);
      observe != nullptr && request.policy.rules) {
    ProgramFile unobserved = file;
    std::erase(unobserved.program.statements, *observe);
    return bind_requirements(unobserved, requirements, request, trace);
  }
  const Program& program = file.program;
  std::optional<NetworkProblemBuilder> builder;
  at_line(file.name, program.states.empty() ? requirements.at(0).line() : program.states.back().source.line, [&] {
    builder.emplace(file, request, NetworkProblemBuilder::Names::kWithActions, Deadline(kSecondsForNetwork),
                    NetworkProblemBuilder::Memory::kAllowed);
  });
  require_settled(builder->scope().binding);
  require_plain_states(file, requirements, builder->scope());

  BoundRequirements bound{.domain = program.domain(), .states = builder->scope().states};
  const std::vector<std::string> names = builder->names();
  for (const Requirement& requirement : requirements)
    bound.requirements.push_back(bound_to_names(requirement, names, file));
  if (trace != nullptr) builder->compare(*trace);
  for (BoundRequirement& requirement : bound.requirements) {
    at_line(file.name, requirement.line, [&] {
      const Scope scope = builder->scope_over(stated_ranges(requirement.claim.premise, bound.states, program.ranges()));
      requirement.box = scope.box;
      requirement.ranges_from_trace = scope.ranges_from_trace;
      if (!bound.scope) bound.scope = scope;
    });
  }
  bound.network = builder->network();
  return bound;
}

BoundRequirements bind_requirements(const ProgramFile& file, const std::vector<Requirement>& requirements,
                                    const Trace& trace) {
  BoundRequirements bound{.domain = file.program.domain(), .states = file.program.variables()};
  for (const Requirement& requirement : requirements) {
    bound.requirements.push_back(bound_to_names(requirement, requirement.variables(), file));
    require_columns(trace, variables(bound.requirements.back().claim.sought()), file.name, requirement.line());
  }
  return bound;
}

BoundRequirements bind_property(const VnnLibFile& file, const std::optional<NetworkRequest>& request,
                                const Trace* trace) {
  const VnnLibProperty& property = file.property;
  BoundRequirements bound{.states = numbered_names("X_", property.input_lines.size())};
  BoundRequirement& requirement = bound.requirements.emplace_back();
  requirement.name = std::filesystem::path(file.name).stem().string();
  requirement.text = "the unsafe condition is never met";
  requirement.line = property.line;
  requirement.claim = {property.claim.premise, property.claim.conclusion};
  if (trace != nullptr)
    require_columns(*trace, request ? bound.states : variables(requirement.claim.sought()), file.name, property.line);
  if (!request) return bound;

  if (request->mapping.states || request->mapping.observation || request->box)
    refuse("{} gives the inputs and their ranges itself, so it takes no --state, --observation or --box", file.name);
  require_settled(request->policy.binding);
  bound.network = stored_network(file, request->policy);
  const BoundInputs inputs = bind_inputs(request->policy, bound.states, {.observation = join(bound.states, ",")});
  require_settled(inputs.binding);

  requirement.box = stated_ranges(property.claim.premise, bound.states, {});
  for (std::size_t i = 0; i < bound.states.size(); ++i) {
    const Interval side = requirement.box.side(bound.states[i]);
    if (side.length() && enclose(side.low->value).hull(enclose(side.high->value)).is_bounded()) continue;
    refuse("{}:{}: {} is unbounded: its range is {}. Assert a lower and an upper bound", file.name,
           property.input_lines[i], bound.states[i], print(side));
  }
  bound.scope = {.binding = inputs.binding, .inputs = inputs.text, .states = bound.states, .box = requirement.box};
  return bound;
}

}  // namespace lpcheck
