#pragma once

#include <map>
#include <span>
#include <vector>

#include "lib/policy/policy.hpp"

/// A projection after a policy, which keeps its actions within limits whatever its weights are.
namespace lpcheck {

/// A constant, and a weight for each of some of the policy's inputs.
struct InputSum {
  double constant = 0;
  std::map<std::uint32_t, double> weights;
  bool operator==(const InputSum&) const = default;
};

struct ActionLimit {
  std::uint32_t action = 0;
  bool is_upper = false;
  InputSum value;
  /// It applies where all of these are above 0. Each reads an input.
  std::vector<InputSum> conditions;
};

/// It is made of minima, maxima and selections, so an action within its limits is left exactly as it is. Where limits
/// disagree, constant ones that always apply have the last word.
struct Shield {
  Shield(std::vector<ActionLimit> limits, std::size_t actions, std::size_t inputs);

  /// Its input is the policy's actions and then, if a limit reads any, the policy's inputs. Its last node is the
  /// result.
  Graph graph;

  [[nodiscard]] Policy appended_to(Policy policy) const;
};

/// How often a shield changes the actions, as shares of some steps.
struct ShieldActivity {
  double share = 0;
  std::vector<double> by_action;

  /// Both have a row of actions for each step.
  static ShieldActivity of(std::span<const std::vector<double>> raw, std::span<const std::vector<double>> shielded);
};

}  // namespace lpcheck
