#pragma once

#include <string>
#include <vector>

#include "lib/metrics/score.hpp"
#include "solver/rules/partition.hpp"

namespace lpcheck {

/// Writes each obligation of a check to its own file, `000001-domain.smt2` and on, and counts them. Such files of an
/// earlier run are removed, so that none is mistaken for a proof about this program. `score` may be null.
std::size_t write_proofs(RuleJudge& judge, const std::vector<Partition>& partitions, const Score* score,
                         const std::string& directory);

}  // namespace lpcheck
