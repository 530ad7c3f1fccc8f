#include "lib/proof/obligation.hpp"

#include <fmt/format.h>

#include "lib/support/parallel.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck::proof {
namespace {

struct PendingBox {
  std::vector<Range> sides;
  /// By case.
  std::vector<bool> is_open;
  /// The position of its node, once that is known.
  std::size_t node = 0;
};

CheckResult rejected(std::size_t node, std::string fault) {
  return {CheckResult::Outcome::kRejected, node, std::move(fault)};
}

/// Takes the node's closures on trust, and adds the parts that are still to be covered. Gives any fault in its shape.
std::optional<std::string> descend(const TreeNode& node, PendingBox box, std::vector<PendingBox>& pending) {
  for (const Closure& closure : node.closures) {
    if (closure.case_number >= box.is_open.size()) return fmt::format("there is no case {}", closure.case_number);
    box.is_open[closure.case_number] = false;
  }
  if (!node.split) {
    const auto open = std::find(box.is_open.begin(), box.is_open.end(), true);
    if (open == box.is_open.end()) return std::nullopt;
    return fmt::format("the leaf leaves case {} open", open - box.is_open.begin());
  }
  const auto [side, at] = *node.split;
  if (side >= box.sides.size() || !(box.sides[side].low < at && at < box.sides[side].high))
    return "the cut lies outside its box";
  pending.push_back(box);
  pending.back().sides[side].low = box.sides[side].high = at;
  pending.push_back(std::move(box));
  return std::nullopt;
}

}  // namespace

Obligation::Obligation(const Network& network, std::span<const std::string> states, Box box, const Formula& formula)
    : violation_(network, formula), equations_(network.graph, violation_.values()) {
  box.intersect(Box::implied_by(formula));
  root_.resize(states.size());
  if (box.empty()) violation_.cases.clear();
  for (std::size_t i = 0; i < states.size() && !box.empty(); ++i) {
    const Interval side = box.side(states[i]);
    root_[i] = {Range::around(side.low.value().value).low, Range::around(side.high.value().value).high};
  }
}

CheckResult Obligation::check(const Tree& tree, const Deadline& deadline) const {
  constexpr std::size_t kBoxesAtOnce = 256;
  Pool<BoxChecker> checkers;
  std::vector<PendingBox> pending{{root_, std::vector<bool>(violation_.cases.size(), true)}};
  for (std::size_t next = 0; next < tree.size();) {
    std::vector<PendingBox> closed;
    for (; next < tree.size() && closed.size() < kBoxesAtOnce; ++next) {
      if (pending.empty()) return rejected(next, "the tree is complete before this node");
      PendingBox box = std::move(pending.back());
      pending.pop_back();
      if (!tree[next].closures.empty()) closed.push_back({box.sides, {}, next});
      if (std::optional<std::string> fault = descend(tree[next], std::move(box), pending))
        return rejected(next, std::move(*fault));
    }
    std::vector<CheckResult> results(closed.size());
    parallel_for(closed.size(), [&](std::size_t i) {
      if (deadline.passed()) return;
      const auto checker = checkers.borrow(equations_, violation_);
      checker->bound(closed[i].sides);
      const std::vector<Closure>& closures = tree[closed[i].node].closures;
      const auto wrong = std::ranges::find_if_not(closures, [&](const Closure& one) { return checker->confirms(one); });
      results[i] =
          wrong == closures.end()
              ? CheckResult{CheckResult::Outcome::kAccepted}
              : rejected(closed[i].node, fmt::format("the bounds do not rule out case {}", wrong->case_number));
    });
    for (CheckResult& result : results) {
      if (result.outcome != CheckResult::Outcome::kAccepted) return std::move(result);
    }
  }
  if (!pending.empty())
    return rejected(std::max<std::size_t>(tree.size(), 1) - 1, "the tree ends before it covers the box");
  return {CheckResult::Outcome::kAccepted};
}

}  // namespace lpcheck::proof
