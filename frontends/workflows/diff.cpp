#include "frontends/workflows/diff.hpp"

#include "frontends/binding/network_problem.hpp"
#include "frontends/binding/policy_pair.hpp"
#include "grammar/names.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

Box box_for(const PolicyPair& pair, const BoxOption& given) {
  given.require_among(pair.states);
  if (given.accepts_trace())
    refuse("diff proves a gap only over ranges that --box states; a trace is measured without --box");
  const BoxOption usual(pair.task != nullptr ? pair.task->state_box : "");
  Box box;
  for (const std::string& name : pair.states) {
    const std::optional<Interval> side = given.range(name) ? given.range(name) : usual.range(name);
    if (!side) refuse("{} has no range; give it one with --box '{}=LOW:HIGH'", print_name(name), printable(name));
    if (!enclose(side->low->value).hull(enclose(side->high->value)).is_bounded())
      refuse("the range of {} goes beyond {}", print_name(name), kLargestValue);
    box.intersect(name, *side);
  }
  return box;
}

Dataset steps_for_refits(const TraceSource& source, const Program& program, const RefitColumns& columns,
                         std::vector<std::string>& names) {
  const Trace trace = open_trace(source, program, Passes::kOne).trace;
  if (!trace.has_all(columns.neurons))
    refuse("{} lacks the neurons' responses, without which the noise of refitting is unknown; lpcheck record adds them",
           trace.name());
  names.push_back(trace.name());
  return Dataset::load(trace, columns.states, columns.neurons);
}

PolicyDiff diff_actions(std::array<NetworkRequest, 2> policies, const PolicyDiffRequest& request) {
  const Deadline deadline(request.timeout.value_or(kSecondsForNetwork));
  if (request.max_action_gap.value_or(0) < 0) refuse("--max-action-gap must not be negative");
  if (request.gap.value_or(1) <= 0) refuse("--gap must be above 0");
  if (policies[0].box && policies[1].box && policies[0].box != policies[1].box)
    refuse("the two networks have different boxes; give one with --box");
  const std::optional<std::string> box_text = policies[0].box ? policies[0].box : policies[1].box;
  const BoxOption box(box_text.value_or(""));
  std::optional<Trace> trace;
  for (NetworkRequest& each : policies) {
    each.box = box_text;
    require_every_step(each.policy, request.trace);
  }
  if (request.trace.given()) trace = open_log(policies[0].policy, request.trace);
  if (trace && !box_text && request.gap) refuse("--gap is the width of a bracket over a box; give --box");

  const PolicyPair pair = pair_policies(
      std::move(policies), request.environment.bundled() ? &find_task(*request.environment.bundled()) : nullptr,
      trace ? &*trace : nullptr);
  if (!trace && !box_text && pair.task == nullptr)
    refuse("give the states on which to compare the two policies, with --trace, --box or --env");
  if (pair.networks.discrete && request.max_action_gap > 1)
    refuse(
        "these policies choose among actions, so --max-action-gap is the share of states where they may differ, from 0 "
        "to 1");
  if (pair.networks.graph.is_recurrent() && (box_text || !trace)) {
    refuse(
        "{} is recurrent: its action depends on earlier steps as well as on the state, so compare it on a --trace "
        "alone",
        pair.bindings[pair.bindings[0].memory.empty() ? 1 : 0].policy);
  }
  return compare_policies(pair, trace ? &*trace : nullptr,
                          box_text || !trace ? std::optional(box_for(pair, box)) : std::nullopt,
                          {request.max_action_gap, request.gap}, deadline);
}

}  // namespace

PolicyComparison diff_policies(std::array<NetworkRequest, 2> policies, PolicyDiffRequest request) {
  constexpr std::size_t kEpisodesForStates = 20;
  const bool is_own = request.environment.named && !request.environment.bundled();
  if (!is_own && !request.max_return_loss) return {diff_actions(std::move(policies), request)};
  const Task task = open_environment(request.environment, policies.data());
  require_same_inputs(policies[0].policy, policies[1].policy);
  for (const NetworkRequest& each : policies) {
    if (!request.trace.given()) require_own_states(each, task);
    std::ignore = bind_to_task(each.policy, task);
  }
  const auto& [old_mapping, new_mapping] = std::tie(policies[0].mapping, policies[1].mapping);
  const bool are_fed_alike =
      old_mapping.states == new_mapping.states && old_mapping.observation == new_mapping.observation;
  if (request.trace.given() && (!are_fed_alike || contradicts_environment(policies[0], task)))
    refuse(
        "{} feeds both policies its own observation, so it cannot compare them as --state and --observation bind them",
        task.name);
  if (request.max_return_loss && !task.has_rewards)
    refuse("--max-return-loss needs rewards, and {} has no reward line", task.name);
  const Policy before = policies[0].policy.policy;
  const Policy after = policies[1].policy.policy;
  // Over a task's whole box, a recurrent policy has no gap, and a bracket that nobody asked for could stay open.
  if (!request.trace.given() && (is_own || (!request.max_action_gap && !policies[0].box))) {
    const SimulatedTrace states("the old policy's episodes", task,
                                run_episodes(task, before, {kEpisodesForStates, request.seed}));
    request.trace.tables = states.source.tables;
    for (NetworkRequest& each : policies) states.feed(each);
  }
  PolicyComparison found{diff_actions(std::move(policies), request)};
  found.trial = Trial(task, before, request.seed, request.max_return_loss.value_or(kToleratedLoss)).compare(after);
  return found;
}

RefitDiff diff_on_traces(const ProgramFile& before, const ProgramFile& after, const TraceSource& trace,
                         const TraceSource& new_trace) {
  require_neurons(before);
  require_neurons(after);
  const RefitColumns columns = refit_columns(before, after);
  std::vector<std::string> names;
  const Dataset data = steps_for_refits(trace, before.program, columns, names);
  std::optional<Dataset> new_data;
  if (new_trace.given()) new_data = steps_for_refits(new_trace, before.program, columns, names);
  RefitDiff diff = compare_by_refits(before, after, data, new_data ? &*new_data : nullptr);
  diff.traces = std::move(names);
  return diff;
}

}  // namespace lpcheck
