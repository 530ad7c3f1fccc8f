#pragma once

#include <string>
#include <vector>

#include "lib/repair/shield.hpp"
#include "solver/verify/bound_requirements.hpp"

namespace lpcheck {

/// Where a shield will run.
struct ShieldSite {
  /// The binary digits of its numbers.
  int digits = 24;
  /// If it comes before the actions are scaled: what -1 to 1 becomes, for each.
  std::vector<Binding::Range> action_scale;
};

/// The limits that make requirements true. They lie inside the requirements' own by more than rounding can move them.
struct ShieldPlan {
  /// The requirements are bound to a network.
  ShieldPlan(const BoundRequirements& bound, const ShieldSite& site);

  std::vector<ActionLimit> limits;
  /// For each requirement, why no shield can enforce it. It is empty for those that this one does.
  std::vector<std::string> obstacles;
};

}  // namespace lpcheck
