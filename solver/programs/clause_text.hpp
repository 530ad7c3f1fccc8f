#pragma once

#include <string>
#include <vector>

#include "lib/logic/rounding.hpp"
#include "solver/rules/rule_judge.hpp"

namespace lpcheck {

/// As `z0[1], z3[2]`.
std::string rule_list(const Program& program, const std::vector<RuleRef>& rules);

/// As `x <= 1 (z0[2], line 7) against x > 1 (z3[0], line 21)`.
std::string describe(const Program& program, const Core& core, const ReadableThresholds& readable);

/// As `z0[2]`, `not z0[2]`, `range`, `assume` or `query`.
std::string origin_of(const Program& program, const Clause& clause);
/// As ` (z0[2], line 7)`.
std::string source_of(const Program& program, const Clause& clause);

}  // namespace lpcheck
