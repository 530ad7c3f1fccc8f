#include "solver/programs/clause_text.hpp"

#include <fmt/format.h>

#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string origin_of(const Program& program, const Clause& clause) {
  switch (clause.origin) {
    case Clause::Origin::kRange: return "range";
    case Clause::Origin::kAssumption: return "assume";
    case Clause::Origin::kRule: return print(program, clause.rule);
    case Clause::Origin::kNegatedRule: return "not " + print(program, clause.rule);
    case Clause::Origin::kQuery: break;
  }
  return "query";
}

std::string source_of(const Program& program, const Clause& clause) {
  return fmt::format(" ({}{})", origin_of(program, clause),
                     clause.line > 0 ? fmt::format(", line {}", clause.line) : "");
}

std::string rule_list(const Program& program, const std::vector<RuleRef>& rules) {
  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const RuleRef rule : rules) names.push_back(print(program, rule));
  return join(names, ", ");
}

std::string describe(const Program& program, const Core& core, const ReadableThresholds& readable) {
  std::vector<std::string> parts;
  for (const Clause& clause : core) parts.push_back(print(readable(clause.predicate)) + source_of(program, clause));
  return join(parts, core.size() == 2 ? " against " : "; ");
}

}  // namespace lpcheck
