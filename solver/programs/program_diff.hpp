#pragma once

#include <array>
#include "solver/programs/analysis.hpp"
#include "solver/rules/comparison.hpp"

namespace lpcheck {

struct DiffResult {
  ProgramFile before;
  ProgramFile after;
  Comparison comparison;

  /// The requirements, plants and other statements that only the old one has, and only the new.
  std::array<std::vector<std::string>, 2> own_statements;
  /// Passes when the domains and the statements are equal, and every neuron has an equivalent.
  Status status = Status::kUndecided;
};

DiffResult diff(const ProgramFile& before, const ProgramFile& after, std::optional<double> timeout);

}  // namespace lpcheck
