#include "frontends/binding/policy_pair.hpp"

#include <algorithm>

#include "lib/model/runner.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

const Task* shared_task(const PolicyFile& before, const PolicyFile& after) {
  const Task* old_task = known_task(before.policy);
  const Task* new_task = known_task(after.policy);
  if (old_task != nullptr && new_task != nullptr && old_task != new_task)
    refuse("{} is for {}, but {} is for {}", before.name, old_task->name, after.name, new_task->name);
  return old_task != nullptr ? old_task : new_task;
}

/// Where one policy gives a choice and the other the scores, the highest score is the choice.
void make_comparable(PolicyPair& pair) {
  NetworkPair& networks = pair.networks;
  Graph& graph = networks.graph;
  networks.discrete = (pair.task != nullptr && pair.task->discrete) || is_choice(graph, networks.old_action) ||
                      is_choice(graph, networks.new_action);
  for (NodeId* action : {&networks.old_action, &networks.new_action}) {
    if (networks.discrete && graph.width(*action) > 1) *action = graph.apply(Operator::kArgMax, *action);
  }
  if (graph.width(networks.old_action) != graph.width(networks.new_action)) {
    refuse("{} has {} and {} has {}; choose what to compare with --action and --new-action", pair.bindings[0].policy,
           counted(graph.width(networks.old_action), "action"), pair.bindings[1].policy,
           graph.width(networks.new_action));
  }
}

/// A log is driven by one policy. If that is one of the two, it says nothing against the other, and settles the order
/// of the states for both.
void share_evidence(const BoundInputs& driver, BoundInputs& other) {
  if (!driver.reproduction || !driver.reproduction->matches()) return;
  std::vector<Assumption>& assumed = other.binding.assumptions;
  std::erase_if(assumed, [](const Assumption& each) { return each.kind == Assumption::Kind::kDriver; });
  const std::vector<Assumption> open = open_among(driver.binding.assumptions);
  if (driver.text != other.text || std::ranges::count(open, Assumption::Kind::kStateOrder, &Assumption::kind) > 0)
    return;
  for (Assumption& each : assumed) each.settled = each.settled || each.kind == Assumption::Kind::kStateOrder;
}

}  // namespace

PolicyPair pair_policies(std::array<NetworkRequest, 2> policies, const Task* task, const Trace* trace) {
  PolicyPair pair{.task = task != nullptr ? task : shared_task(policies[0].policy, policies[1].policy)};
  std::array<BoundInputs, 2> bound;
  for (std::size_t i = 0; i < 2; ++i) {
    NetworkRequest& request = policies[i];
    if (pair.task != nullptr && known_task(request.policy.policy) != pair.task)
      request.policy = in_task(std::move(request.policy), *pair.task);
    const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
    bound[i] = bind_policy(request, {.log = trace, .takes_any_driver = request.reads_states_by_name()});
    std::ignore = place_columns(bound[i].states, pair.states);
  }
  for (std::size_t i = 0; i < 2; ++i) {
    share_evidence(bound[1 - i], bound[i]);
    pair.bindings[i] = bound[i].binding;
    AssumptionLog::note(bound[i].binding.assumptions);
    note_kept_open(policies[i].policy.name, policies[i].policy.policy.provenance);
  }
  Graph& graph = pair.networks.graph =
      Graph(pair.states.size(), policies[0].policy.policy.graph.memory() + policies[1].policy.policy.graph.memory());
  std::vector<NodeId> next_memory;
  for (std::size_t i = 0, first_memory = 0; i < 2; ++i) {
    const Policy& policy = policies[i].policy.policy;
    std::optional<NodeId> memory;
    if (policy.graph.is_recurrent()) memory = graph.slice(Graph::kMemoryNode, first_memory, policy.graph.memory());
    first_memory += policy.graph.memory();
    const PolicySignals signals = bound[i].add_to(graph, pair.states, memory);
    if (signals.next_memory) next_memory.push_back(*signals.next_memory);
    (i == 0 ? pair.networks.old_action : pair.networks.new_action) = signals.action;
  }
  if (!next_memory.empty()) graph.set_next_memory(graph.concat(next_memory));
  make_comparable(pair);
  return pair;
}

}  // namespace lpcheck
