#include "frontends/api/subject.hpp"

#include <algorithm>

#include "frontends/api/reproduction.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/ranges.hpp"

namespace lpcheck {
namespace {

/// The states that feed the network, in order; none if the observation names them. A wrong order would prove things
/// about another network, so the variables of a program without `state` lines, which have none, are never taken.
std::vector<std::string> input_states(const ProgramFile& file, const NetworkRequest& request, const BoxOption& box) {
  const Program& program = file.program;
  if (request.mapping.states) return listed_names(*request.mapping.states);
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

void name_value(Network& network, const std::string& name, ValueId value) {
  if (!network.names.emplace(name, value).second) refuse("{} names both a state and a neuron; rename one", quote(name));
}

/// z3 is the layer's neuron 3. Neurons with other names are taken in order, if there are as many as the layer has.
void name_neurons(const ProgramFile& file, const std::vector<ValueId>& responses, bool all, Network& network,
                  Scope& scope) {
  const std::vector<std::string> own = file.program.neuron_names();
  const std::vector<std::string> numbered = numbered_names("z", responses.size());
  const bool by_number =
      std::ranges::all_of(own, [&](const auto& name) { return std::ranges::count(numbered, name) > 0; });
  if (!by_number && own.size() != responses.size()) {
    refuse("{} has the neurons {}, but layer {} of {} has {}; name the layer that it was extracted from with --layer",
           file.name, abridge(own), quote(scope.layer), scope.policy_name, abridge(numbered));
  }
  if (!by_number) scope.notes.push_back(fmt::format("{} are taken as the layer's neurons, in order.", abridge(own)));
  if (own.size() < responses.size()) {
    scope.notes.push_back(
        fmt::format("The program has {} of the layer's {}. If it is from another layer, give --layer.", own.size(),
                    counted(responses.size(), "neuron")));
  }
  for (std::size_t n = 0; n < responses.size(); ++n) {
    const std::string& name = by_number ? numbered[n] : own[n];
    if (std::ranges::count(own, name) > 0) name_value(network, name, responses[n]);
    if (all) network.names.emplace(name, responses[n]);
  }
}

/// As `record` writes them: clipped or chosen if the policy's task is known, and otherwise the network's own outputs.
void name_actions(const Policy& policy, std::vector<ValueId> actions, Network& network) {
  Circuit& circuit = network.circuit;
  const Task* task = known_task(policy);
  if (task != nullptr && task->discrete && actions.size() > 1) actions = {circuit.arg_max(actions)};
  const std::vector<std::string> names = numbered_names("a", actions.size());
  for (std::size_t i = 0; i < actions.size(); ++i) {
    ValueId action = actions[i];
    if (task != nullptr && !task->discrete) {
      action = circuit.curve({Curve::Kind::kAtMost, task->action_limit},
                             circuit.curve({Curve::Kind::kAtLeast, -task->action_limit}, action));
    }
    network.names.emplace(names[i], action);
  }
}

Network network_of(const ProgramFile& file, const PolicyFile& source, const ObservationMap& map, bool with_actions,
                   Scope& scope) {
  const Policy& policy = source.policy;
  Network network{Circuit(scope.states.size())};
  for (ValueId id = 0; id < scope.states.size(); ++id) {
    if (!network.names.emplace(scope.states[id], id).second) refuse("--state: {} comes twice", quote(scope.states[id]));
  }
  std::vector<ValueId> states;
  for (const std::string& name : map.states) states.push_back(network.names.at(name));
  std::vector<Slot> wanted;
  for (const std::vector<Slot>& places : policy.layer().neurons) wanted.push_back(places.back());
  const auto neurons = std::ssize(wanted);
  if (with_actions) std::ranges::copy(slots_of(policy.graph, policy.action), std::back_inserter(wanted));
  std::vector<ValueId> values;
  try {
    values = network.circuit.add_graph(
        policy.graph, network.circuit.add_graph(map.graph, states, slots_of(map.graph, map.observation)), wanted);
  } catch (const InputError& error) {
    refuse("{}: {}", source.name, error.what());
  }
  name_neurons(file, {values.begin(), values.begin() + neurons}, with_actions, network, scope);
  if (with_actions) name_actions(policy, {values.begin() + neurons, values.end()}, network);
  return network;
}

Box choose_box(const ProgramFile& file, const BoxOption& option, const std::vector<Box>& fallbacks,
               const Scope& scope) {
  const Program& program = file.program;
  const std::vector<std::string> constrained = variables(program.domain());
  Solver solver;
  Box box;
  for (const std::string& name : scope.states) {
    Interval side = program.ranges().side(name);
    if (const std::optional<Interval> given = option.range(name)) side.intersect(*given);
    if (!side.length() && std::ranges::count(constrained, name) > 0)
      side.intersect(range_of(solver, program.domain(), name).value_or(Interval()));
    for (const Box& fallback : fallbacks) {
      if (!side.length() && fallback.side(name).length()) side.intersect(fallback.side(name));
    }
    if (!side.length()) {
      refuse("{} has no range; give it one in {}, with --box '{}=LOW:HIGH', or take its extent from --trace",
             print_name(name), file.name, printable(name));
    }
    if (side.empty()) {
      refuse("the box has no value of {} within its range in {}, {}", print_name(name), file.name,
             print(program.ranges().side(name)));
    }
    if (!enclose(side.low->value).hull(enclose(side.high->value)).is_bounded())
      refuse("the range of {} goes beyond {}", print_name(name), kLargestValue);
    box.intersect(name, side);
  }
  if (solver.check(conjunction({program.domain(), box.to_formula(scope.states)})) != Verdict::kSat)
    refuse("no state of the box satisfies the assumptions of {}", file.name);
  return box;
}

}  // namespace

double seconds_for_network(std::optional<double> timeout) {
  constexpr double kDefaultSeconds = 60;
  if (timeout && !(*timeout >= 0)) refuse("--timeout is a number of seconds, 0 or more");
  return timeout.value_or(kDefaultSeconds);
}

Subject make_subject(const ProgramFile& file, const NetworkRequest& request, const Trace* trace,
                     const SubjectOptions& options) {
  const Policy& policy = request.policy.policy;
  if (policy.graph.is_recurrent()) {
    refuse(
        "{} is recurrent: its responses depend on earlier steps as well as on the state, so nothing about them can be "
        "proved over a box of states; check it on a trace",
        request.policy.name);
  }
  const Task* task = known_task(policy);
  if (task != nullptr && task->camera) {
    refuse(
        "{} sees images, which the state alone does not give, so nothing about it can be proved over a box of states; "
        "check it on a trace",
        request.policy.name);
  }
  Solver solver;
  require_states(solver, file);
  const BoxOption option(request.box.value_or(""));
  const ObservationMap map =
      observation_map_for(request.policy, input_states(file, request, option), request.mapping.observation);
  const bool task_maps = task != nullptr && !task->observation_map.empty() && map.observation != Graph::kInputNode;
  Scope scope{.policy_name = request.policy.name,
              .layer = policy.layer().name,
              .inputs = request.mapping.observation.value_or(task_maps ? task->observation_map : join(map.states, ",")),
              .states = map.states,
              .notes = request.policy.warnings};
  for (const std::string& name : file.program.variables()) {
    if (std::ranges::count(map.states, name) == 0) scope.states.push_back(name);
  }
  option.require_among(scope.states);
  Network network = network_of(file, request.policy, map, options.with_actions, scope);

  std::vector<Box> fallbacks;
  if (options.stated_ranges) {
    std::vector<std::string> names;
    for (const auto& entry : network.names) names.push_back(entry.first);
    fallbacks.push_back(options.stated_ranges(names));
  }
  if (trace != nullptr) fallbacks.push_back(compare_with_trace(network, file.program.neuron_names(), *trace, scope));
  if (task != nullptr) {
    const BoxOption usual(task->state_box);
    Box& ranges = fallbacks.emplace_back();
    for (const std::string& name : task->state_names) ranges.intersect(name, usual.range(name).value_or(Interval()));
  }
  scope.box = choose_box(file, option, fallbacks, scope);
  const StateBox box(scope.states, scope.box);
  return {std::move(network), box, box.simplified(file.program.domain()), std::move(scope)};
}

}  // namespace lpcheck
