#include "lib/train/action_space.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"

namespace lpcheck {

ActionSpace ActionSpace::of(const Policy& policy, const Task* simulator, const Task* own_task) {
  if (simulator == nullptr) simulator = own_task;
  const Graph& graph = policy.graph;
  const std::size_t width = graph.width(policy.action);
  if (width == 1) {
    std::vector<Slot> scores = score_slots(graph, graph.value_of({policy.action, 0}));
    if (!scores.empty()) return {std::move(scores), true};
  }
  ActionSpace space{slots_of_node(graph, policy.action), simulator != nullptr && simulator->discrete};
  if (space.discrete && width == 1)
    refuse("the policy's choice does not come from scores, so there is nothing to imitate; name them with --action");
  if (space.discrete) return space;
  space.limits.assign(width, Enclosure::whole());
  for (std::size_t a = 0; simulator != nullptr && a < std::min(width, simulator->actions); ++a)
    space.limits[a] = {simulator->limits_of(a).first, simulator->limits_of(a).second};
  // A model that clips its own action is trained on the value before that, where there is a gradient.
  for (std::size_t a = 0; a < width; ++a) {
    Slot& output = space.outputs[a];
    if (graph.nodes()[output.node].op != Operator::kClamp) continue;
    space.limits[a] = space.limits[a].within(reach_of(graph, graph.value_of(output)));
    output = graph.slot_of(graph.value_of({graph.nodes()[output.node].operands.front(), output.index}));
  }
  return space;
}

ActionGaps ActionSpace::gaps(const Rows& one, const Rows& other) const {
  const auto choice = [](const std::vector<double>& scores) {
    return std::ranges::max_element(scores) - scores.begin();
  };
  ActionGaps found;
  for (std::size_t row = 0; row < one.size(); ++row) {
    double gap = discrete && choice(one[row]) != choice(other[row]) ? 1 : 0;
    for (std::size_t a = 0; a < limits.size(); ++a) {
      const auto clipped = [&](double action) { return std::min(std::max(action, limits[a].low), limits[a].high); };
      gap = std::max(gap, std::abs(clipped(one[row][a]) - clipped(other[row][a])));
    }
    found.largest = std::max(found.largest, gap);
    found.mean += gap / static_cast<double>(one.size());
  }
  return found;
}

}  // namespace lpcheck
