#include "frontends/binding/bound_requirements.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <filesystem>
#include <regex>

#include "frontends/binding/input_binding.hpp"
#include "frontends/binding/logs/log_evidence.hpp"
#include "frontends/binding/near_and_twins.hpp"
#include "grammar/names.hpp"
#include "grammar/observation.hpp"
#include "grammar/printer.hpp"
#include "lib/bounds/elements.hpp"
#include "lib/model/runner.hpp"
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

constexpr std::size_t kLongestPlace = 1000;

/// Runs `step`, and puts a line of the file before any error that does not start with one.
template <typename Step>
void at_line(const std::string& file, std::size_t line, const Step& step) {
  try {
    step();
  } catch (const InputError& error) {
    // A fault of a log has its own place.
    static const std::regex kPlaced(R"([^ ]*:\d+: .*)");
    const std::string start = std::string(error.what()).substr(0, kLongestPlace);
    if (start.starts_with(file + ':') || std::regex_search(start, kPlaced, std::regex_constants::match_continuous))
      throw;
    refuse("{}:{}: {}", file, line, error.what());
  }
}

bool is_numbered_output(const std::string& name, const Binding& binding) {
  return std::ranges::count(numbered_names("a", binding.action_width), name) > 0 ||
         std::ranges::count(numbered_names("z", binding.neurons), name) > 0;
}

/// A name that could be a state or an output would give a verdict about something other than what was meant.
void require_plain_states(const ProgramFile& file, const std::vector<Requirement>& requirements, const Scope& scope) {
  for (const Requirement& requirement : requirements) {
    for (const std::string& name : requirement.variables()) {
      if (std::ranges::count(scope.states, name) == 0 || !is_numbered_output(name, scope.binding)) continue;
      refuse("{}:{}: {} is a state here, and also {} of {}; rename the state. Actions and responses are not declared",
             file.name, requirement.line(), name, name.starts_with('a') ? "an action" : "a response",
             scope.binding.policy);
    }
  }
}

void require_columns(const Trace& trace, const std::vector<std::string>& names, const std::string& file,
                     std::size_t line) {
  for (const std::string& name : names) {
    if (trace.has(name)) continue;
    if (std::ranges::count(trace.columns(), name) > 0) trace.require({&name, 1});
    refuse("{}:{}: {} has no column {}{} (with --policy, the network gives the actions and responses)", file, line,
           trace.name(), quote(name), suggestion(name, trace.columns()));
  }
}

bool names_rules(const Requirement& requirement) {
  const auto is_rule = [](const syntax::Token& token) { return token.op == syntax::Op::kRuleOf; };
  return std::ranges::any_of(requirement.premise, is_rule) || std::ranges::any_of(requirement.conclusion, is_rule);
}

BoundRequirement bound_to_names(const Requirement& requirement, const std::vector<std::string>& names,
                                const ProgramFile& file) {
  const auto [premise, conclusion] = resolve(requirement, names, file.program, file.name, "--program");
  return {requirement.name,        requirement.text, requirement.line(), {premise, conclusion}, {}, {},
          names_rules(requirement)};
}

void require_count(const VnnLibFile& file, const std::vector<std::size_t>& lines, std::size_t wanted,
                   std::string_view noun, const std::string& policy) {
  if (lines.size() == wanted) return;
  refuse("{}:{}: the file declares {}, but {} has {}", file.name, lines[std::min(wanted, lines.size() - 1)],
         counted(lines.size(), noun), policy, wanted);
}

/// Empty if the file gives none.
std::string onnx_names(const std::vector<VnnLibTensor>& tensors, std::string_view separator) {
  std::vector<std::string> names;
  for (const VnnLibTensor& tensor : tensors) names.push_back(tensor.onnx_name);
  return std::ranges::all_of(names, &std::string::empty) ? "" : join(names, separator);
}

/// Elements are matched by their positions, which would give the wrong ones for tensors in another order or layout.
void require_same_ports(const VnnLibFile& file, const std::vector<VnnLibTensor>& declared,
                        const std::vector<Binding::Port>& ports, const std::string& policy) {
  const auto long_axes = [](const auto& shape) {
    std::vector<std::size_t> extents(shape.begin(), shape.end());
    std::erase(extents, 1);
    return extents;
  };
  for (std::size_t t = 0; declared.size() == ports.size() && t < ports.size(); ++t) {
    const VnnLibTensor& tensor = declared[t];
    if (tensor.onnx_name.empty() && tensor.name != ports[t].name &&
        std::ranges::count(ports, tensor.name, &Binding::Port::name) > 0)
      refuse("{}: it declares {} where {} has {}; declare them in the model's order", file.name, quote(tensor.name),
             policy, quote(ports[t].name));
    const std::vector<std::size_t> own = long_axes(tensor.shape);
    const std::vector<std::size_t> stored = long_axes(ports[t].shape);
    const bool is_comparable =
        std::min(own.size(), stored.size()) > 1 || (ports.size() > 1 && own.size() == 1 && stored.size() == 1);
    if (is_comparable && own != stored) {
      refuse("{}: it declares {} as [{}], but {} of {} is [{}]", file.name, quote(tensor.name),
             fmt::join(tensor.shape, ","), quote(ports[t].name), policy, fmt::join(ports[t].shape, ","));
    }
  }
}

/// The model as it is stored, with no task's clipping or choice.
Network stored_network(const VnnLibFile& file, const PolicyFile& policy) {
  const Graph& graph = policy.policy.graph;
  if (graph.is_recurrent()) refuse("{} is recurrent, and VNN-LIB speaks of one step", policy.name);
  const std::span<const ValueId> outputs = graph.values_of(policy.policy.action);
  require_count(file, file.property.input_lines, graph.inputs(), "input", policy.name);
  const std::vector<VnnLibTensor>& declared = file.property.input_tensors;
  if (declared.size() > 1 &&
      !std::ranges::equal(declared, policy.binding.inputs, {}, &VnnLibTensor::size, &Binding::Input::width))
    refuse("{}: its inputs do not have the sizes of those of {}, in their order", file.name, policy.name);
  require_count(file, file.property.output_lines, outputs.size(), "output", policy.name);
  require_same_ports(file, declared, policy.binding.input_ports, policy.name);
  require_same_ports(file, file.property.output_tensors, policy.binding.output_ports, policy.name);
  try {
    require_boundable(graph, outputs);
  } catch (const InputError& error) {
    refuse("{}: {}", policy.name, error.what());
  }
  Network network{Graph(graph.inputs())};
  const BoundPolicy as_stored{.policy = &policy.policy,
                              .arithmetic = policy.binding.arithmetic.value_or(Arithmetic::kRuntime)};
  const NodeId action = as_stored.inline_in(network.graph, Graph::kInputNode, std::nullopt)[policy.policy.action];
  for (ValueId i = 0; i < graph.inputs(); ++i) network.names[fmt::format("X_{}", i)] = i;
  for (std::size_t j = 0; j < outputs.size(); ++j)
    network.names[fmt::format("Y_{}", j)] = network.graph.values_of(action)[j];
  return network;
}

}  // namespace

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

BoundRequirements bind_requirements(const ProgramFile& file, std::vector<Requirement> requirements,
                                    const NetworkRequest& request, const Trace* trace, const BoundInputs* inputs) {
  const Program& program = file.program;
  std::optional<NetworkProblemBuilder> builder;
  const auto names_of_all = NetworkProblemBuilder::Names::kWithActions;
  std::optional<BoundInputs> own;
  at_line(file.name, program.states.empty() ? requirements.at(0).line() : program.states.back().source.line, [&] {
    if (inputs == nullptr) own = bind_policy(request, {&file, trace, BindingContext::Comparison::kEveryStep});
    builder.emplace(file, request, inputs != nullptr ? *inputs : *own, trace, names_of_all,
                    Deadline(kSecondsForNetwork));
  });
  if (own) require_recorded_responses(*own);
  BoundRequirements bound{.domain = program.domain(), .states = builder->scope().states, .network = builder->network()};
  const Definitions definitions(program, file.name, bound.states, builder->names());
  for (Requirement& requirement : requirements) requirement = written_out(requirement, definitions, file.name);
  require_plain_states(file, requirements, builder->scope());
  NearAndTwins extras(file, request, bound, definitions, trace);
  const std::vector<std::string> names = extras.with_those_of_twins(builder->names());
  for (const Requirement& requirement : requirements)
    bound.requirements.push_back(bound_to_names(requirement, names, file));

  for (std::size_t r = 0; r < requirements.size(); ++r) {
    BoundRequirement& requirement = bound.requirements[r];
    at_line(file.name, requirement.line, [&] {
      builder->require_meant_actions(extras.of_the_original(requirement.claim.sought()));
      extras.bind(requirements[r].near, requirement);
      Scope scope = builder->scope();
      scope.box = requirement.box;
      if (!requirement.near)
        scope = builder->scope_over(stated_ranges(requirement.claim.premise, bound.states, program.ranges()));
      requirement.box = scope.box;
      requirement.ranges_from_trace = scope.ranges_from_trace;
      if (!bound.scope) bound.scope = scope;
    });
  }
  if (extras.caution()) bound.scope.value().binding.cautions.push_back(*extras.caution());
  return bound;
}

BoundRequirements bind_requirements(const ProgramFile& file, const std::vector<Requirement>& requirements,
                                    const Trace& trace) {
  BoundRequirements bound{.domain = file.program.domain(), .states = file.program.variables()};
  // A vector must not leave out a column that only a later file has.
  std::vector<std::string> columns;
  for (const std::shared_ptr<Table>& table : trace.tables()) std::ignore = place_columns(table->columns(), columns);
  const Definitions definitions(file.program, file.name, file.program.states.empty() ? columns : bound.states, columns);
  for (const Requirement& written : requirements) {
    const Requirement requirement = written_out(written, definitions, file.name);
    const std::vector<std::string> names = requirement.variables();
    if (requirement.near.value_or(0) != 0 || !twins_among(names, definitions).empty()) {
      refuse("{}:{}: {} is about states that {} does not have, so it needs --policy", file.name, requirement.line(),
             quote(requirement.name), trace.name());
    }
    bound.requirements.push_back(bound_to_names(requirement, names, file));
    require_columns(trace, variables(bound.requirements.back().claim.sought()), file.name, requirement.line());
  }
  return bound;
}

PolicyFile without_roles(const VnnLibFile& file, PolicyFile policy) {
  const Arithmetic arithmetic =
      policy.binding.arithmetic.value_or(file.property.is_real ? Arithmetic::kReal : Arithmetic::kRuntime);
  policy.binding.choose(arithmetic);
  const std::shared_ptr<const OnnxSource> source = policy.onnx;
  if (!source) return policy;
  BindingOptions options = source->options;
  options.as_stored = true;
  const auto read_again = [&] {
    policy = read_onnx_policy(source->bytes, policy.name, source->directory, options);
    policy.binding.choose(arithmetic);
  };
  const Binding usual = policy.binding;
  const std::string inputs = onnx_names(file.property.input_tensors, ",");
  const std::string outputs = onnx_names(file.property.output_tensors, ", ");
  if (!inputs.empty() && !options.inputs) options.inputs = inputs;
  if (!outputs.empty() && !options.action && file.property.output_tensors.size() == 1) options.action = outputs;
  if (!usual.is_plain || !usual.assumptions.empty() || !inputs.empty() || !outputs.empty()) read_again();
  if (!outputs.empty() && policy.binding.action != outputs)
    refuse("{}: it declares the outputs {}, but those of {} are {}, in that order", file.name, printable(outputs),
           policy.name, printable(policy.binding.action));
  // Where the action is the first output, leaving the others undeclared changes no Y.
  if (file.property.output_lines.size() == usual.action_width &&
      policy.binding.action.starts_with(usual.action + ", ")) {
    options.action = usual.action;
    read_again();
  }
  const std::size_t rows = policy.binding.batch;
  options.no_batch = rows > 1 && file.property.input_lines.size() == rows * policy.policy.graph.inputs();
  if (options.no_batch) read_again();
  return policy;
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

  const PolicyFile& policy = request->policy;
  bound.network = stored_network(file, policy);
  const BoundInputs inputs = feed_expressions(policy, bound.states, join(bound.states, ","));
  AssumptionLog::note(inputs.binding.assumptions);
  note_kept_open(policy.name, policy.policy.provenance);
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
