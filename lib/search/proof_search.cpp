#include "lib/search/proof_search.hpp"

#include <numeric>

#include "lib/bounds/bounder.hpp"
#include "lib/search/cases.hpp"
#include "lib/search/clipping.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck {
namespace {

struct UnprovedBox {
  IntervalBox sides;
  Phases phases;
  std::vector<std::uint32_t> cases;
};

std::vector<Constraint> constraints_of(const proof::Violation& violation) {
  std::vector<Constraint> constraints;
  for (const proof::Inequality& inequality : violation.inequalities) {
    Constraint& constraint = constraints.emplace_back(Constraint{{}, inequality.level, inequality.strict});
    for (const auto& [first, weights] : inequality.sum.runs) {
      for (ValueId i = 0; i < weights.size(); ++i) constraint.sum.push_back({first + i, weights[i]});
    }
  }
  return constraints;
}

/// Closes the cases that it can in one box, and chooses where to cut it for the others.
class NodeMaker {
 public:
  NodeMaker(const proof::Obligation& obligation, const std::vector<Constraint>& constraints,
            std::shared_ptr<const Layers> layers, const IntervalBox& whole)
      : obligation_(obligation),
        constraints_(constraints),
        bounder_(std::move(layers)),
        checker_(obligation.equations(), obligation.violation()) {
    bounder_.set_whole(whole);
  }

  /// Leaves the open cases in the box. If there are some and the node has no split, there is no proof.
  proof::TreeNode make(UnprovedBox& box) {
    bounder_.bound(box.sides, box.phases);
    box.phases = bounder_.phases();
    is_checker_ready_ = false;
    proof::TreeNode node;
    std::vector<Constraint> open_mixes;
    for (const std::uint32_t number : std::exchange(box.cases, {})) {
      Constraint mix;
      if (std::optional<proof::Closure> closure = close(number, mix)) {
        node.closures.push_back(std::move(*closure));
      } else {
        box.cases.push_back(number);
        open_mixes.push_back(std::move(mix));
      }
    }
    if (!box.cases.empty()) node.split = choose_split(box, open_mixes);
    return node;
  }

 private:
  [[nodiscard]] const proof::Violation::Case& members(std::uint32_t number) const {
    return obligation_.violation().cases[number];
  }

  bool is_confirmed(const proof::Closure& closure) {
    if (!std::exchange(is_checker_ready_, true)) {
      std::vector<proof::Range> sides;
      for (const auto [low, high] : bounder_.box()) sides.push_back({low, high});
      checker_.bound(sides);
    }
    return checker_.confirms(closure);
  }

  /// Weighs the inequalities at these positions of the closure's case, and gives their weighted sum.
  Constraint best_mix(std::span<const std::uint32_t> candidates, proof::Closure& closure) {
    const proof::Violation::Case& all = members(closure.case_number);
    std::vector<Objective> objectives;
    for (const std::uint32_t position : candidates)
      objectives.insert(objectives.end(),
                        {{constraints_[all[position]].sum, 1}, {constraints_[all[position]].sum, -1}});
    const std::vector<std::optional<Plane>> planes = bounder_.linear_upper_bounds(objectives);
    std::vector<std::uint32_t> positions;
    std::vector<PlaneConstraint> conditions;
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      if (!planes[2 * k] || !planes[2 * k + 1]) continue;
      const double least = -planes[2 * k + 1]->peak(bounder_.box());
      const double level = constraints_[all[candidates[k]]].level;
      if (least >= level) continue;
      // Each counts in units of its own range, or one that has been narrowed most would be narrowed for ever.
      const double width = std::max(planes[2 * k]->peak(bounder_.box()) - least, 1 / kLargestValue);
      positions.push_back(candidates[k]);
      conditions.push_back({&*planes[2 * k], level, width});
    }
    const auto constraint = [&](std::size_t k) -> const Constraint& { return constraints_[all[positions[k]]]; };
    if (conditions.empty()) return {};
    const std::vector<double> weights = lowest_mix(conditions, bounder_.box());
    Constraint mix;
    for (std::size_t k = 0; k < weights.size(); ++k) {
      if (weights[k] == 0) continue;
      closure.multipliers.emplace_back(positions[k], weights[k]);
      for (const auto [value, weight] : constraint(k).sum) mix.sum.push_back({value, weights[k] * weight});
      mix.level += weights[k] * constraint(k).level;
    }
    return mix;
  }

  std::optional<proof::Closure> close(std::uint32_t number, Constraint& mix) {
    std::vector<std::uint32_t> unsettled;
    for (std::uint32_t position = 0; position < members(number).size(); ++position) {
      const Constraint& constraint = constraints_[members(number)[position]];
      const Enclosure range = bounder_.range(constraint.sum);
      // The checker rounds less than the bounder, and may confirm a range that just reaches the level.
      const proof::Closure alone{number, {{position, 1}}};
      if (range.high - 1e-12 * std::abs(range.high) - kUnderflow * 16 <= constraint.level && is_confirmed(alone))
        return alone;
      if (range.low < constraint.level) unsettled.push_back(position);
    }
    proof::Closure closure{number};
    mix = best_mix(unsettled, closure);
    if (mix.sum.empty()) return std::nullopt;
    const std::optional<Plane> plane =
        bounder_.optimised_upper_bounds(std::array{Objective{mix.sum}}, std::array{mix.level}).front();
    if (!plane || plane->peak(bounder_.box()) >= mix.level) return std::nullopt;
    if (is_confirmed(closure)) return closure;

    constexpr double kSlopeSteps = 1000;  // few digits keep the file small
    const std::span<const ValueId> activations = obligation_.equations().activations();
    for (std::uint32_t activation = 0; activation < activations.size(); ++activation) {
      if (const std::optional<double> slope = bounder_.optimised_slope(activations[activation]))
        closure.slopes.emplace_back(activation, std::round(*slope * kSlopeSteps) / kSlopeSteps);
    }
    return is_confirmed(closure) ? std::optional(std::move(closure)) : std::nullopt;
  }

  /// A cut just outside a case's bound on a single state closes that case on one side at once.
  [[nodiscard]] std::optional<proof::Split> cut_at_a_bound(const UnprovedBox& box) const {
    for (const std::uint32_t number : box.cases) {
      for (const std::uint32_t c : members(number)) {
        const auto& [sum, level, strict] = constraints_[c];
        if (sum.size() != 1 || sum[0].value >= box.sides.size() || std::abs(sum[0].weight) != 1) continue;
        const double at = sum[0].weight * std::nextafter(level, -kInfinity);
        if (box.sides[sum[0].value].low < at && at < box.sides[sum[0].value].high) return {{sum[0].value, at}};
      }
    }
    return std::nullopt;
  }

  std::optional<proof::Split> choose_split(const UnprovedBox& box, std::span<const Constraint> mixes) {
    if (const std::optional<proof::Split> cut = cut_at_a_bound(box)) return cut;
    std::vector<Objective> objectives;
    for (const Constraint& mix : mixes) {
      if (!mix.sum.empty()) objectives.push_back({mix.sum});
    }
    std::optional<std::size_t> side = objectives.empty() ? std::nullopt : bounder_.side_to_split(objectives, box.sides);
    if (!side) {
      // The mixes are as narrow as they can be, yet some other inequality may still be ruled out.
      objectives.clear();
      for (const std::uint32_t c : members(box.cases.front())) objectives.push_back({constraints_[c].sum});
      side = bounder_.side_to_split(objectives, box.sides);
    }
    if (!side) return std::nullopt;
    return {{static_cast<std::uint32_t>(*side), box.sides[*side].middle()}};
  }

  const proof::Obligation& obligation_;
  const std::vector<Constraint>& constraints_;
  Bounder bounder_;
  proof::BoxChecker checker_;
  bool is_checker_ready_ = false;
};

struct LinkedNode {
  proof::TreeNode node;
  /// If it is split, the position of the part below the cut. The part above follows that.
  std::size_t first_part = 0;
};

proof::Tree in_preorder(std::vector<LinkedNode> linked) {
  proof::Tree tree;
  for (std::vector<std::size_t> pending{0}; !pending.empty();) {
    auto& [node, first_part] = linked[pending.back()];
    pending.pop_back();
    if (node.split) pending.insert(pending.end(), {first_part + 1, first_part});
    tree.push_back(std::move(node));
  }
  return tree;
}

}  // namespace

std::optional<proof::Tree> find_proof(const Graph& graph, const proof::Obligation& obligation,
                                      const Deadline& deadline) {
  constexpr std::size_t kBoxesInARound = 256;
  const std::vector<Constraint> constraints = constraints_of(obligation.violation());
  const auto layers = std::make_shared<const Layers>(graph, obligation.violation().values());
  UnprovedBox root{.cases = std::vector<std::uint32_t>(obligation.violation().cases.size())};
  std::iota(root.cases.begin(), root.cases.end(), 0);
  for (const auto [low, high] : obligation.root()) root.sides.push_back({low, high});

  Pool<NodeMaker> makers;
  std::vector<LinkedNode> linked(1);
  // The newest boxes go first, so that few are waiting at any time.
  for (std::vector<std::pair<std::size_t, UnprovedBox>> waiting{{0, root}}; !waiting.empty();) {
    const auto first = waiting.end() - static_cast<std::ptrdiff_t>(std::min(waiting.size(), kBoxesInARound));
    std::vector<std::pair<std::size_t, UnprovedBox>> round(std::make_move_iterator(first),
                                                           std::make_move_iterator(waiting.end()));
    waiting.erase(first, waiting.end());
    parallel_for(round.size(), [&](std::size_t i) {
      if (deadline.passed()) return;
      linked[round[i].first].node = makers.borrow(obligation, constraints, layers, root.sides)->make(round[i].second);
    });
    for (auto& [position, box] : round) {
      if (box.cases.empty()) continue;
      const std::optional<proof::Split> split = linked[position].node.split;
      if (!split || linked.size() + 2 > proof::kMostNodes) return std::nullopt;
      linked[position].first_part = linked.size();
      waiting.emplace_back(linked.size(), box).second.sides[split->side].high = split->at;
      waiting.emplace_back(linked.size() + 1, std::move(box)).second.sides[split->side].low = split->at;
      linked.resize(linked.size() + 2);
    }
  }
  return in_preorder(std::move(linked));
}

}  // namespace lpcheck
