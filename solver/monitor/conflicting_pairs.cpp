#include "solver/monitor/conflicting_pairs.hpp"

#include <algorithm>

#include "solver/programs/analysis.hpp"

namespace lpcheck {

std::vector<Bits> earlier_conflicts(const ProgramFile& file) {
  Analysis analysis(file, {});
  const PairVerdicts& pairs = analysis.judge().pairs();
  std::vector<Bits> conflicts(pairs.alone.size(), Bits(pairs.alone.size()));
  for (const auto& [earlier, later] : pairs.conflicting) conflicts[later].set(earlier);
  // A rule that no state satisfies conflicts with every other.
  for (RuleNumber empty = 0; empty < pairs.alone.size(); ++empty) {
    for (RuleNumber other = 0; pairs.alone[empty] == Verdict::kUnsat && other < pairs.alone.size(); ++other)
      conflicts[std::max(empty, other)].set(std::min(empty, other));
  }
  return conflicts;
}

}  // namespace lpcheck
