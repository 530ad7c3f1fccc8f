#pragma once

#include <optional>
#include <string_view>

#include "lib/logic/program.hpp"
#include "lib/logic/rule_policy.hpp"

/// `policy { ... }`: its `action` lines, and then `if`, `elif` and `else`, each followed by a line for every action.
namespace lpcheck {

inline constexpr std::size_t kMostPolicyRules = 1024;

/// Nothing if the program has no such block. `file` names it in errors.
std::optional<RulePolicy> read_policy_block(const Program& program, std::string_view file);
void check_policy_block(const Program& program, std::string_view file);

/// A program with the policy's states and its block.
Program program_of(const RulePolicy& policy);

}  // namespace lpcheck
