#pragma once

#include <functional>
#include <string>
#include <vector>

#include "solver/rules/partition.hpp"

namespace lpcheck {

/// One claim behind a verdict, as a standalone SMT-LIB 2 script that states its expected status.
struct Obligation {
  std::string kind;  ///< domain, rule, reduction, overlap, gap, pair or conflict
  Verdict expected;
  std::string script;
};

/// Visits every claim that a check rests on. The first script also defines every rule, for a reader's own
/// questions. `larger_conflicts` are those of three or more rules that a trace turned up.
void for_each_obligation(RuleJudge& judge, const std::vector<Partition>& partitions,
                         const std::vector<RuleSet>& larger_conflicts,
                         const std::function<void(const Obligation&)>& visit);

}  // namespace lpcheck
