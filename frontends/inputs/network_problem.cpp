#include "frontends/inputs/network_problem.hpp"

#include <algorithm>

#include "frontends/inputs/acting_policy.hpp"
#include "grammar/names.hpp"
#include "grammar/observe.hpp"
#include "grammar/printer.hpp"
#include "lib/bounds/elements.hpp"
#include "lib/network/composition.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/z3/ranges.hpp"

namespace lpcheck {
namespace {

/// The states that feed the network, in order; none if the observation names them. A wrong order would prove things
/// about another network, so the variables of a program without `state` lines, which have none, are never taken.
std::vector<std::string> input_states(const ProgramFile& file, const NetworkRequest& request, const BoxOption& box) {
  const Program& program = file.program;
  if (request.mapping.states) return split_list(*request.mapping.states);
  if (request.mapping.observation) return {};
  if (const Task* task = known_task(request.policy.policy)) return task->state_names;
  const std::size_t inputs = request.policy.policy.graph.inputs();
  const bool has_order = !program.states.empty() || (program.variables().size() == 1 && inputs == 1);
  if (has_order && (program.variables().size() == inputs || box.names().size() != inputs)) return program.variables();
  if (box.names().size() != inputs) {
    refuse("{} has no state lines, so the order of the network's inputs is not known; give --state or --observation",
           file.name);
  }
  return box.names();
}

/// The file's `observe` line stands in for `--observation`.
BoundInputs bind_to_program(const ProgramFile& file, const NetworkRequest& request, const BoxOption& box) {
  const std::optional<ObserveLine> observe = read_observe(file.program, file.name);
  if (!observe || request.mapping.observation)
    return bind_inputs(request.policy, input_states(file, request, box), request.mapping);
  require_fitting_observation(*observe, file, request);
  const std::vector<std::string> declared =
      file.program.states.empty() ? std::vector<std::string>() : file.program.variables();
  return bind_inputs(request.policy, declared, {.observation = observe->expressions});
}

void require_function_of_state(const PolicyFile& file, NetworkProblemBuilder::Memory memory) {
  if (file.policy.graph.is_recurrent() && memory == NetworkProblemBuilder::Memory::kRefused) {
    std::vector<std::string> inputs;
    for (const Binding::Memory& pair : file.binding.memory) inputs.push_back(pair.input);
    refuse(
        "{} is recurrent: its responses depend on earlier steps as well as on the state, so nothing about them can be "
        "proved over a box of states; check it on a trace{}",
        file.name,
        file.policy.environment.empty() ? ". If its memory (" + abridge(inputs) + ") is state, give --memory none"
                                        : "");
  }
  if (sees_images(file.policy)) {
    refuse(
        "{} sees images, which the state alone does not give, so nothing about it can be proved over a box of states; "
        "check it on a trace",
        file.name);
  }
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

void require_fitting_observation(const ObserveLine& observe, const ProgramFile& file, const NetworkRequest& request) {
  if (const std::size_t inputs = request.policy.policy.graph.inputs(); observe.inputs != inputs) {
    refuse("{}:{}: this observes {}, but {} takes {}", file.name, observe.line, counted(observe.inputs, "value"),
           request.policy.name, counted(inputs, "input"));
  }
  if (request.mapping.states)
    refuse("{}:{}: this line gives the network's inputs, and so does --state; leave one out", file.name, observe.line);
}

std::vector<std::string> Scope::warnings() const {
  std::vector<std::string> all = binding.warnings();
  if (!reproduction) return all;
  for (const ActionComparison::Mismatch& mismatch : reproduction->actions.mismatches)
    all.push_back(describe(mismatch, binding));
  return all;
}

NetworkProblemBuilder::NetworkProblemBuilder(const ProgramFile& file, const NetworkRequest& request, Names names,
                                             const Deadline& deadline, Memory memory)
    : file_(file), request_(request), box_option_(request.box.value_or("")) {
  require_function_of_state(request.policy, memory);
  if (!file.program.assumptions.empty())
    require_states(solver_.emplace(std::max(deadline.seconds_left() / 2, kLeastSecondsToSetUp)), file);
  BoundInputs inputs = bind_to_program(file, request, box_option_);
  map_ = std::move(inputs.map);
  scope_ = {.binding = std::move(inputs.binding), .inputs = inputs.text, .states = map_.states};
  for (const std::string& name : file.program.variables()) {
    if (std::ranges::count(map_.states, name) == 0) scope_.states.push_back(name);
  }
  box_option_.require_among(scope_.states);
  name_responses(names);
  build_network(names);
}

/// z3 is the layer's neuron 3. Neurons with other names are taken in order, if there are as many as the layer has.
void NetworkProblemBuilder::name_responses(Names names) {
  const Binding& binding = scope_.binding;
  const std::vector<std::string> own = file_.program.neuron_names();
  const std::vector<std::string> numbered = numbered_names("z", binding.neurons);
  const bool by_number =
      std::ranges::all_of(own, [&](const auto& name) { return std::ranges::count(numbered, name) > 0; });
  if (!by_number && own.size() != binding.neurons) {
    refuse("{} has the neurons {}, but layer {} of {} has {}; name the layer that it was extracted from with --layer",
           file_.name, abridge(own), quote(binding.layer), binding.policy, abridge(numbered));
  }
  if (!by_number) scope_.notes.push_back(fmt::format("{} are taken as the layer's neurons, in order.", abridge(own)));
  if (!own.empty() && own.size() < binding.neurons) {
    scope_.notes.push_back(
        fmt::format("The program has {} of the layer's {}. If it is from another layer, give --layer.", own.size(),
                    counted(binding.neurons, "neuron")));
  }
  for (std::size_t n = 0; n < binding.neurons; ++n) {
    const std::string& name = by_number ? numbered[n] : own[n];
    const bool in_program = std::ranges::count(own, name) > 0;
    const bool is_state = std::ranges::count(scope_.states, name) > 0;
    if (in_program && is_state) refuse("{} names both a state and a neuron; rename one", quote(name));
    if (in_program || (names == Names::kWithActions && !is_state)) responses_.push_back({name, n});
  }
}

void NetworkProblemBuilder::build_network(Names names) {
  const Policy& policy = request_.policy.policy;
  Graph& graph = network_.graph = Graph(scope_.states.size(), policy.graph.memory());
  for (ValueId id = 0; id < scope_.states.size(); ++id) {
    if (!network_.names.emplace(scope_.states[id], id).second)
      refuse("--state: {} comes twice", quote(scope_.states[id]));
  }
  std::vector<ValueId> states;
  for (const std::string& name : map_.states) states.push_back(network_.names.at(name));

  // An observation of constants alone reads no state, and the memory is the one node without elements.
  const NodeId mapped_states = states.empty() ? Graph::kMemoryNode : graph.gather(Graph::kInputNode, states);
  const NodeId observation = Subgraph(graph, map_.graph).apply(mapped_states)[map_.observation];
  const Inlined inlined =
      Subgraph(graph, policy.graph)
          .apply(observation, policy.graph.is_recurrent() ? std::optional(Graph::kMemoryNode) : std::nullopt);
  if (graph.is_recurrent()) graph.set_next_memory(inlined[policy.graph.next_memory()]);
  std::vector<ValueId> wanted;
  for (const NamedOutput& response : responses_) {
    wanted.push_back(graph.value_of(inlined[policy.layer().neurons[response.position].back()]));
    network_.names[response.name] = wanted.back();
  }
  std::span<const ValueId> actions;
  if (names == Names::kWithActions)
    actions = graph.values_of(task_actions(policy, {&graph, inlined[policy.action]}).node);
  wanted.insert(wanted.end(), actions.begin(), actions.end());
  try {
    require_boundable_step(graph, wanted);
  } catch (const InputError& error) {
    refuse("{}: {}", request_.policy.name, error.what());
  }

  const std::vector<std::string> action_names = numbered_names("a", actions.size());
  for (std::size_t a = 0; a < actions.size(); ++a) {
    if (network_.names.emplace(action_names[a], actions[a]).second) {
      names_actions_ = true;
    } else {
      scope_.notes.push_back(fmt::format("{} is the program's own name here, not an action.", action_names[a]));
    }
  }
}

std::vector<std::string> NetworkProblemBuilder::names() const {
  std::vector<std::string> all;
  for (const auto& entry : network_.names) all.push_back(entry.first);
  return all;
}

void NetworkProblemBuilder::compare(const Trace& trace) {
  const StateEvaluator evaluator(request_.policy.policy, map_);
  const std::vector<std::string> own = file_.program.neuron_names();
  std::vector<NamedOutput> compared = responses_;
  std::erase_if(compared, [&](const NamedOutput& response) {
    return std::ranges::count(own, response.name) == 0 && !trace.has(response.name);
  });
  const Reproduction& found =
      scope_.reproduction.emplace(compare_with_trace(evaluator, scope_.binding, scope_.states, compared, trace));
  if (!found.absent.empty()) {
    scope_.notes.push_back(fmt::format("{} lacks {}, so the network was not compared with it there.", trace.name(),
                                       abridge(found.absent)));
  }
  if (found.actions.as_choice && names_actions_) {
    scope_.notes.push_back(
        fmt::format("In {}, a0 is the choice; in a formula it is the first score. --action 'argmax({})' makes it the "
                    "choice there too.",
                    trace.name(), printable(scope_.binding.action)));
  }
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
    if (!side.length() && scope.reproduction) {
      side.intersect(scope.reproduction->extent.side(name));
      scope.ranges_from_trace.push_back(name);
    }
    if (!side.length() && usual.side(name).length()) side.intersect(usual.side(name));

    if (!side.length()) {
      refuse("{} has no range; give it one in {}, with --box '{}=LOW:HIGH', or take its extent from --trace",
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
  if (!solver_) return scope;
  const Verdict inhabited = solver_->check(conjunction({program.domain(), scope.box.to_formula(scope.states)}));
  if (inhabited == Verdict::kUnsat) refuse("no state of the box satisfies the assumptions of {}", file_.name);
  if (inhabited == Verdict::kUnknown)
    refuse("time ran out before a state of the box was found to satisfy the assumptions of {}; raise --timeout",
           file_.name);
  return scope;
}

ScopedProblem NetworkProblemBuilder::over_box(const Box& stated, const Trace* trace) && {
  if (trace != nullptr) compare(*trace);
  scope_ = scope_over(stated);
  const StateBox box(scope_.states, scope_.box);
  return {{std::move(network_), box, box.simplified(file_.program.domain())}, std::move(scope_)};
}

}  // namespace lpcheck
