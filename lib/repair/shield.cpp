#include "lib/repair/shield.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "lib/network/composition.hpp"

namespace lpcheck {
namespace {

/// Limits of one form on different actions, which a few operators apply all at once.
using LimitGroup = std::vector<ActionLimit>;

bool is_fixed_limit(const ActionLimit& limit) { return limit.value.weights.empty() && limit.conditions.empty(); }

std::vector<LimitGroup> groups_of_limits(std::vector<ActionLimit> limits) {
  std::ranges::stable_sort(limits, {}, is_fixed_limit);
  std::vector<LimitGroup> groups;
  for (ActionLimit& limit : limits) {
    const auto group = std::ranges::find_if(groups, [&](const LimitGroup& others) {
      const ActionLimit& first = others.front();
      return first.is_upper == limit.is_upper && first.conditions == limit.conditions &&
             first.value.weights.size() == limit.value.weights.size() &&
             std::ranges::count(others, limit.action, &ActionLimit::action) == 0;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(std::move(limit));
  }
  return groups;
}

/// They have equally many weights. The policy's inputs follow so many actions.
Signal input_sums(Graph& graph, std::span<const InputSum> sums, std::size_t actions) {
  std::vector<double> constants;
  for (const InputSum& sum : sums) constants.push_back(sum.constant);
  Signal total{&graph, graph.constant(constants)};
  for (std::size_t term = 0; term < sums.front().weights.size(); ++term) {
    std::vector<std::uint32_t> positions;
    std::vector<double> weights;
    for (const InputSum& sum : sums) {
      const auto [input, weight] = *std::next(sum.weights.begin(), static_cast<std::ptrdiff_t>(term));
      positions.push_back(static_cast<std::uint32_t>(actions) + input);
      weights.push_back(weight);
    }
    const Signal inputs{&graph, graph.gather(Graph::kInputNode, std::move(positions))};
    const bool are_ones = std::ranges::count(weights, 1) == std::ssize(weights);
    total = (are_ones ? inputs : inputs * Signal{&graph, graph.constant(weights)}) + total;
  }
  return total;
}

Signal within_limits(Signal actions, const LimitGroup& group) {
  Graph& graph = *actions.graph;
  std::vector<std::uint32_t> chosen;
  std::vector<InputSum> values;
  std::vector<std::uint32_t> back_in_place(actions.width());
  std::iota(back_in_place.begin(), back_in_place.end(), 0);
  for (const ActionLimit& limit : group) {
    back_in_place[limit.action] = static_cast<std::uint32_t>(actions.width() + chosen.size());
    chosen.push_back(limit.action);
    values.push_back(limit.value);
  }
  const bool takes_all = chosen.size() == actions.width() && std::ranges::is_sorted(chosen);
  const Signal before = takes_all ? actions : actions.gather(chosen);
  Signal after =
      before.with(group.front().is_upper ? Operator::kMin : Operator::kMax, input_sums(graph, values, actions.width()));
  for (const InputSum& condition : group.front().conditions)
    after = input_sums(graph, std::vector(group.size(), condition), actions.width()).select(after, before);
  return takes_all ? after : actions.then(after).gather(std::move(back_in_place));
}

}  // namespace

Shield::Shield(std::vector<ActionLimit> limits, std::size_t actions, std::size_t inputs)
    : graph(actions + (std::ranges::all_of(limits, is_fixed_limit) ? 0 : inputs)) {
  Signal shielded{&graph, graph.inputs() == actions ? Graph::kInputNode : graph.slice(Graph::kInputNode, 0, actions)};
  for (const LimitGroup& group : groups_of_limits(std::move(limits))) shielded = within_limits(shielded, group);
}

Policy Shield::appended_to(Policy policy) const {
  const bool reads_inputs = graph.inputs() > policy.graph.width(policy.action);
  const NodeId input = reads_inputs ? policy.graph.concat({policy.action, Graph::kInputNode}) : policy.action;
  policy.action = Subgraph(policy.graph, graph).apply(input)[static_cast<NodeId>(graph.nodes().size() - 1)];
  return policy;
}

ShieldActivity ShieldActivity::of(std::span<const std::vector<double>> raw,
                                  std::span<const std::vector<double>> shielded) {
  ShieldActivity activity{0, std::vector<double>(raw.empty() ? 0 : raw.front().size())};
  for (std::size_t step = 0; step < raw.size(); ++step) {
    activity.share += raw[step] != shielded[step] ? 1 : 0;
    for (std::size_t a = 0; a < raw[step].size(); ++a)
      activity.by_action[a] += raw[step][a] != shielded[step][a] ? 1 : 0;
  }
  const auto steps = static_cast<double>(std::max<std::size_t>(raw.size(), 1));
  activity.share /= steps;
  for (double& share : activity.by_action) share /= steps;
  return activity;
}

}  // namespace lpcheck
