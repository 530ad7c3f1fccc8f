#include "lib/difference/network_pair.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace lpcheck {

std::vector<ValueId> NetworkPair::action_values() const {
  std::vector<ValueId> values;
  for (const NodeId node : {old_action, new_action})
    std::ranges::copy(graph.values_of(node), std::back_inserter(values));
  return values;
}

double NetworkPair::gap(double old_value, double new_value) const {
  if (old_value == new_value || (std::isnan(old_value) && std::isnan(new_value))) return 0;
  if (discrete) return 1;
  return std::isnan(old_value) || std::isnan(new_value) ? kInfinity : std::abs(new_value - old_value);
}

GapEvaluator::GapEvaluator(const NetworkPair& pair)
    : pair_(pair), tape_(pair.graph, std::array{pair.old_action, pair.new_action}, 32) {}

std::vector<std::vector<double>> GapEvaluator::gaps(const StateRows& states) {
  const std::size_t batch = tape_.batch();
  std::vector<std::vector<double>> found(states.size());
  for (std::size_t first = 0; first < states.size(); first += batch) {
    const std::size_t count = std::min(batch, states.size() - first);
    for (std::size_t s = 0; s < pair_.graph.inputs(); ++s) {
      for (std::size_t i = 0; i < count; ++i) tape_.values(Graph::kInputNode)[s * batch + i] = states[first + i][s];
    }
    tape_.forward();
    const std::span<const double> before = tape_.values(pair_.old_action);
    const std::span<const double> after = tape_.values(pair_.new_action);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t at = i; at < before.size(); at += batch)
        found[first + i].push_back(pair_.gap(before[at], after[at]));
    }
  }
  return found;
}

std::vector<double> GapEvaluator::largest_gaps(const StateRows& states) {
  std::vector<double> largest;
  for (const std::vector<double>& by_action : gaps(states)) largest.push_back(std::ranges::max(by_action));
  return largest;
}

}  // namespace lpcheck
