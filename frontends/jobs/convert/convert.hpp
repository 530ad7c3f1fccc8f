#pragma once

#include <string>
#include <vector>

#include "frontends/inputs/analysis.hpp"

namespace lpcheck {

struct ConvertRequest {
  /// A program, or trees fitted elsewhere.
  std::string input;
  /// Its ending picks the format: `.lp`, `.lpb` or `.smt2`.
  std::string output;
  /// Comma-separated names for the features of imported trees.
  std::string states;
  SolverOptions solver;
};

struct ConvertResult {
  ProgramFile file;
  std::string output;
  std::size_t obligations = 0;
  std::vector<std::string> warnings;
  /// Undecided if a script's expected status is unknown.
  Status status = Status::kUndecided;
};

ConvertResult convert(const ConvertRequest& request);

}  // namespace lpcheck
