#include "lib/train/action_space.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

/// Where one operand of each element is computed. None unless all elements come from that elementwise operator.
std::vector<Slot> operands_of(const Graph& graph, const std::vector<Slot>& elements, Operator op, std::size_t operand) {
  std::vector<Slot> found;
  for (const Slot element : elements) {
    const GraphNode& node = graph.nodes()[element.node];
    if (node.op != op) return {};
    found.push_back(graph.slot_of(graph.value_of({node.operands[operand], element.index})));
  }
  return found;
}

/// Whether they are x - (t + log(sum(exp(x - t)))). What is taken from all alike is then defined wherever x is.
bool is_log_softmax(const Graph& graph, const std::vector<Slot>& scores) {
  using enum Operator;
  const auto is_same = [&](Slot a, Slot b) { return graph.value_of(a) == graph.value_of(b); };
  const std::vector<Slot> taken = operands_of(graph, scores, kSubtract, 1);
  if (taken.empty() || !std::ranges::all_of(taken, [&](Slot one) { return is_same(one, taken.front()); })) return false;
  const std::vector<Slot> total = operands_of(graph, operands_of(graph, {taken.front()}, kAdd, 1), kLog, 0);
  if (total.empty() || graph.nodes()[total.front().node].op != kScatter) return false;
  const std::vector<Slot> terms = slots_of_node(graph, graph.nodes()[total.front().node].operands.front());
  return std::ranges::equal(operands_of(graph, operands_of(graph, terms, kExp, 0), kSubtract, 0),
                            operands_of(graph, scores, kSubtract, 0), is_same);
}

}  // namespace

ActionSpace ActionSpace::of(const Policy& policy, const Simulator* simulator, const Task* own_task) {
  if (simulator == nullptr && own_task != nullptr) {
    const Simulator own = Simulator::of(*own_task);
    return of(policy, &own, nullptr);
  }
  const Graph& graph = policy.graph;
  const std::size_t width = graph.width(policy.action);
  if (width == 1) {
    std::vector<Slot> scores = score_slots(graph, graph.value_of({policy.action, 0}));
    if (!scores.empty()) return {std::move(scores), true};
  }
  ActionSpace space{slots_of_node(graph, policy.action), simulator != nullptr && simulator->task.discrete};
  if (space.discrete && width == 1)
    refuse("the policy's choice does not come from scores, so there is nothing to imitate; name them with --action");
  if (space.discrete) return space;
  space.limits = simulator != nullptr ? simulator->action_limits : std::vector(width, Enclosure::whole());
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

Enclosure reach_of(const Graph& graph, ValueId value) {
  const GraphNode& node = graph.nodes()[graph.slot_of(value).node];
  const OperatorInfo& row = operator_info(node.op);
  if (row.semantics != Semantics::kActivation) return Enclosure::whole();
  const Enclosure image =
      row.activation(graph.weights().subspan(std::min(node.weights, graph.weights().size()))).image(Enclosure::whole());
  return image.is_defined() ? image : Enclosure::whole();
}

std::vector<Slot> score_slots(const Graph& graph, ValueId choice) {
  const GraphNode& chooser = graph.nodes()[graph.slot_of(choice).node];
  if (chooser.op != Operator::kArgMax) return {};
  std::vector<Slot> scores = slots_of_node(graph, chooser.operands.front());
  while (true) {
    std::vector<Slot> earlier = operands_of(graph, scores, Operator::kExp, 0);
    if (earlier.empty() && is_log_softmax(graph, scores)) earlier = operands_of(graph, scores, Operator::kSubtract, 0);
    if (earlier.empty()) return scores;
    scores = std::move(earlier);
  }
}

}  // namespace lpcheck
