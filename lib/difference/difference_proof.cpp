#include "lib/difference/difference_proof.hpp"

#include <algorithm>

#include "lib/difference/branching.hpp"

namespace lpcheck {
namespace {

NetworkPair pair_of_values(const Graph& graph, std::span<const ValueId> original, std::span<const ValueId> watched) {
  NetworkPair pair{graph};
  const auto joined = [&](std::span<const ValueId> values) {
    std::vector<NodeId> parts;
    for (const ValueId value : values) {
      const Slot slot = graph.slot_of(value);
      parts.push_back(pair.graph.slice(slot.node, slot.index, 1));
    }
    return pair.graph.concat(std::move(parts));
  };
  pair.old_action = joined(original);
  pair.new_action = joined(watched);
  return pair;
}

}  // namespace

DifferenceProof::DifferenceProof(const Graph& graph, std::span<const ValueId> original, Cases cases, IntervalBox whole)
    : cases_(std::move(cases)),
      whole_(std::move(whole)),
      watched_(cases_.watched()),
      networks_(pair_of_values(graph, original, watched_)) {
  match_counterparts(networks_, whole_);
}

AffineForm DifferenceProof::form_of(const Constraint& constraint, const PairBounder& bounder) const {
  AffineForm form;
  form.assign(Enclosure::at(0));
  for (const auto [value, weight] : constraint.sum) {
    const auto position = static_cast<std::size_t>(std::ranges::lower_bound(watched_, value) - watched_.begin());
    form.add(bounder.form(networks_.new_actions[position]), weight);
  }
  form.settle(constraint.sum.size() + 1);
  return form;
}

void DifferenceProof::narrow(OpenBox& box) const {
  const auto bounder = bounders_.borrow(networks_);
  box.side.reset();
  if (!bounder->bound({box.sides})) return;
  std::vector<AffineForm> open;
  bool is_met = false;
  std::erase_if(box.cases, [&](std::uint32_t number) {
    std::vector<AffineForm> unsettled;
    for (const std::uint32_t c : cases_.cases[number]) {
      const Constraint& constraint = cases_.constraints[c];
      AffineForm form = form_of(constraint, *bounder);
      const Enclosure range = form.range();
      if (range.is_bounded() && constraint.is_missed_by(range.high)) return true;
      if (!range.is_bounded() || range.low <= constraint.level) unsettled.push_back(std::move(form));
    }
    is_met = is_met || unsettled.empty();
    std::ranges::move(unsettled, std::back_inserter(open));
    return false;
  });
  if (!is_met && !box.cases.empty()) box.side = side_to_halve(*bounder, open, box.sides, whole_);
}

bool DifferenceProof::rules_out(const IntervalBox& box, std::size_t most_halves, const Deadline& deadline) const {
  // The latest boxes are taken first, so few are open at a time, and a false claim soon shows itself.
  constexpr std::size_t kBoxesOfARound = 64;
  std::vector<OpenBox> open = OpenBox::roots(box, cases_);
  for (std::size_t halves = 0; !open.empty();) {
    const std::size_t kept = open.size() - std::min(open.size(), kBoxesOfARound);
    std::vector<OpenBox> round(std::make_move_iterator(open.begin() + static_cast<std::ptrdiff_t>(kept)),
                               std::make_move_iterator(open.end()));
    open.resize(kept);
    parallel_for(round.size(), [&](std::size_t i) {
      if (!deadline.passed()) narrow(round[i]);
    });
    for (const OpenBox& part : round) {
      if (part.cases.empty()) continue;
      halves += 2;
      if (!part.side || halves > most_halves || deadline.passed()) return false;
      std::ranges::move(part.halves(), std::back_inserter(open));
    }
  }
  return true;
}

}  // namespace lpcheck
