#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solver/programs/analysis.hpp"

namespace lpcheck {

struct ReduceResult {
  /// What rounding would do to a rule, or to several together.
  struct Loss {
    std::vector<RuleRef> rules;
    std::string effect;
  };

  ProgramFile original;
  /// To be used only if the status is a pass.
  Program program;
  std::optional<int> digits;
  std::vector<Loss> losses;
  /// The fewest places above those asked for that lose nothing, if there is such a number within reach.
  std::optional<int> digits_needed;
  Status status = Status::kUndecided;
};

/// Replaces each rule by a reduced one that Z3 proves equivalent within the domain. With `digits`, it then rounds
/// the rules' constants to that many decimal places, and fails if that changes which rules are satisfiable, which
/// overlap, which conflict in pairs or larger sets, or which neurons have gaps.
ReduceResult reduce(const ProgramFile& file, std::optional<int> digits, const SolverOptions& options);

}  // namespace lpcheck
