#pragma once

#include <utility>
#include <vector>

#include "lib/logic/formula.hpp"

namespace lpcheck {

/// A formula without negations, whose comparisons have been compiled to leaves. Given an ordered value for each leaf,
/// such as a truth or the margin by which it holds, `and` takes the least and `or` the greatest. `true` is all of
/// nothing, and `false` is any of nothing.
template <typename Leaf>
struct AndOrTree {
  bool needs_all = true;
  std::vector<Leaf> leaves;
  std::vector<AndOrTree> groups;

  /// For a flattened formula. `compile` takes each atom in turn, and gives a leaf or a tree.
  template <typename Compile>
  static AndOrTree of(const Formula& flat, const Compile& compile) {
    AndOrTree tree{flat.kind != Formula::Kind::kOr && flat.kind != Formula::Kind::kFalse};
    if (flat.kind == Formula::Kind::kAtom) tree.add(compile(flat.atom));
    for (const Formula& operand : flat.operands) {
      if (operand.kind == Formula::Kind::kAtom) {
        tree.add(compile(operand.atom));
      } else {
        tree.add(of(operand, compile));
      }
    }
    return tree;
  }

  void add(Leaf leaf) { leaves.push_back(std::move(leaf)); }
  void add(AndOrTree group) {
    if (group.leaves.size() == 1 && group.groups.empty()) return add(std::move(group.leaves.front()));
    groups.push_back(std::move(group));
  }

  /// That of the leaf which decides it, or else that of `false` or of `true`.
  template <typename Value, typename OfLeaf>
  [[nodiscard]] Value value(const Value& of_false, const Value& of_true, const OfLeaf& of_leaf) const {
    Value deciding = needs_all ? of_true : of_false;
    const auto include = [&](const Value& part) {
      if (needs_all ? part < deciding : deciding < part) deciding = part;
    };
    for (const Leaf& leaf : leaves) include(of_leaf(leaf));
    for (const AndOrTree& group : groups) include(group.value(of_false, of_true, of_leaf));
    return deciding;
  }

  template <typename Change>
  void change_leaves(const Change& change) {
    for (Leaf& leaf : leaves) change(leaf);
    for (AndOrTree& group : groups) group.change_leaves(change);
  }
};

}  // namespace lpcheck
