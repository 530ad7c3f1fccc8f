#include "solver/recurrent/forgetting.hpp"

#include <utility>

#include <fmt/core.h>

#include "lib/bounds/intervals.hpp"
#include "lib/network/composition.hpp"
#include "solver/recurrent/windows.hpp"

namespace lpcheck::recurrent {
namespace {

/// The range of a function that stays within one, whatever its operand.
std::optional<Enclosure> saturation_of(const Element& element) {
  if (element.kind != Element::Kind::kActivation) return std::nullopt;
  const SmoothFunction* smooth = element.activation->smooth();
  if (smooth == &*operator_info(Operator::kTanh).smooth) return rounded_range(element.rounding, {-1, 1}, {}).range;
  if (smooth == &*operator_info(Operator::kSigmoid).smooth) return rounded_range(element.rounding, {0, 1}, {}).range;
  if (smooth != nullptr) return std::nullopt;
  const std::span<const LinearPiece> pieces = element.activation->pieces_over(Enclosure::whole());
  if (pieces.size() < 2 || pieces.front().line.slope != 0 || pieces.back().line.slope != 0) return std::nullopt;
  const Enclosure image = element.activation->image({pieces[1].start - 1, pieces.back().start + 1});
  return image.is_bounded() ? std::optional(image) : std::nullopt;
}

/// A tanh of what is no number is none either, so it must not be replaced by one.
bool may_be_undefined(const Element& element) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  return element.kind == Element::Kind::kQuotient || !is_finite(element.constant) ||
         !std::ranges::all_of(element.weights, is_finite) ||
         (element.kind == Element::Kind::kActivation && !element.activation->image({-50, 50}).is_bounded());
}

/// Which values depend on forgotten memory, and the saturating ones at which that dependence is cut.
class Dependence {
 public:
  Dependence(const Network& network, std::vector<bool>& forgotten, bool may_overflow)
      : graph_(network.graph), step_(unroll(graph_, 1, InitialMemory::kInput)), depends_(step_.graph.value_count()) {
    std::vector<ValueId> wanted;
    for (const auto& entry : network.names) wanted.push_back(in_step(graph_.slot_of(entry.second)));
    for (std::uint32_t m = 0; m < forgotten.size(); ++m) wanted.push_back(in_step({graph_.next_memory(), m}));
    const Elements elements(step_.graph, wanted);
    const bool may_cut = !may_overflow && std::ranges::none_of(elements.in_order(), may_be_undefined);
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (std::uint32_t m = 0; m < forgotten.size(); ++m) depends_[in_step({Graph::kMemoryNode, m})] = forgotten[m];
      for (const Element& element : elements.in_order()) spread_to(element, may_cut);
      for (std::uint32_t m = 0; m < forgotten.size(); ++m) {
        if (!forgotten[m] && of({graph_.next_memory(), m})) forgotten[m] = has_grown = true;
      }
    }
  }

  [[nodiscard]] bool of(Slot slot) const { return depends_[in_step(slot)]; }
  /// In the order of their values.
  [[nodiscard]] std::vector<Enclosure> ranges_of_cuts() const {
    std::vector<Enclosure> ranges;
    for (const auto& cut : cuts_) ranges.push_back(cut.second);
    return ranges;
  }
  /// The position of the slot among the cuts, if it is one.
  [[nodiscard]] std::optional<std::size_t> cut_at(Slot slot) const {
    const auto found = cuts_.find(in_step(slot));
    return found == cuts_.end() ? std::nullopt : std::optional<std::size_t>(std::distance(cuts_.begin(), found));
  }

 private:
  [[nodiscard]] ValueId in_step(Slot slot) const { return step_.graph.value_of(step_.steps[0][slot]); }

  void spread_to(const Element& element, bool may_cut) {
    if (std::ranges::none_of(element.operands, [&](ValueId operand) -> bool { return depends_[operand]; })) return;
    const std::optional<Enclosure> range = may_cut ? saturation_of(element) : std::nullopt;
    if (range) cuts_[element.id] = *range;
    depends_[element.id] = !range;
  }

  const Graph& graph_;
  Unrolled step_;
  std::vector<bool> depends_;
  std::map<ValueId, Enclosure> cuts_;
};

/// Copies the graph into `copy`, whose further inputs take the place of the cuts.
Inlined copy_with_cuts(const Graph& graph, const Dependence& dependence, Graph& copy) {
  copy.add_weights("", graph.weights(), false);
  std::vector<NodeId> nodes{copy.slice(Graph::kInputNode, 0, graph.inputs()), Graph::kMemoryNode};
  for (GraphNode node : std::span(graph.nodes()).subspan(nodes.size())) {
    std::vector<std::uint32_t> sources(node.width);
    bool is_cut = false;
    for (std::uint32_t i = 0; i < node.width; ++i) {
      const std::optional<std::size_t> cut = dependence.cut_at({static_cast<NodeId>(nodes.size()), i});
      sources[i] = static_cast<std::uint32_t>(cut ? node.width + graph.inputs() + *cut : i);
      is_cut = is_cut || cut;
    }
    for (NodeId& operand : node.operands) operand = nodes[operand];
    const NodeId computed = copy.add(std::move(node));
    nodes.push_back(is_cut ? copy.gather(copy.concat({computed, Graph::kInputNode}), sources) : computed);
  }
  copy.set_next_memory(nodes[graph.next_memory()]);
  return Inlined(std::move(nodes));
}

}  // namespace

NetworkProblem forgetting(const NetworkProblem& problem, std::vector<bool>& forgotten, bool may_overflow) {
  const Graph& graph = problem.network.graph;
  const Dependence dependence(problem.network, forgotten, may_overflow);
  const std::vector<Enclosure> ranges = dependence.ranges_of_cuts();
  Network network{Graph(graph.inputs() + ranges.size(), graph.memory())};
  const Inlined copied = copy_with_cuts(graph, dependence, network.graph);
  for (const auto& [name, value] : problem.network.names) {
    const Slot slot = graph.slot_of(value);
    if (!dependence.of(slot)) network.names[name] = network.graph.value_of(copied[slot]);
  }
  std::vector<std::string> states = problem.box.names();
  Box box = problem.box.exact();
  for (const Enclosure range : ranges) {
    const std::string name = unused_name(fmt::format("saturated value {}", states.size()), problem.network);
    network.names[name] = static_cast<ValueId>(states.size());
    box.intersect(states.emplace_back(name), exactly(range));
  }
  return {std::move(network), StateBox(states, box), problem.assumed};
}

Formula weakened(const Formula& formula, const Network& network) {
  // Once negations are inside the comparisons, making one true can only add states.
  return flattened(map_atoms(flattened(formula), [&](const Atom& atom) {
    const auto is_known = [&](const std::string& name) { return network.names.contains(name); };
    return std::ranges::all_of(variables(comparison(atom)), is_known) ? comparison(atom) : constant(true);
  }));
}

}  // namespace lpcheck::recurrent
