#pragma once

#include <string>
#include <vector>

#include "frontends/formats/trees/tree_import.hpp"
#include "solver/programs/analysis.hpp"

namespace lpcheck {

struct ConvertResult {
  ProgramFile file;
  std::string output;
  std::size_t obligations = 0;
  std::vector<std::string> warnings;
  /// Undecided if a script's expected status is unknown.
  Status status = Status::kUndecided;
};

/// Writes SMT-LIB scripts to an output that ends in `.smt2`, and otherwise the program.
ConvertResult convert(Import import, const std::string& output, const SolverOptions& solver);

}  // namespace lpcheck
