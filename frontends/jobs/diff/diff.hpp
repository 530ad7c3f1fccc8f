#pragma once

#include "frontends/inputs/analysis.hpp"
#include "solver/rules/comparison.hpp"

namespace lpcheck {

struct DiffResult {
  ProgramFile before;
  ProgramFile after;
  Comparison comparison;
  /// Passes when the domains are equal and every neuron has an equivalent.
  Status status = Status::kUndecided;
};

DiffResult diff(const ProgramFile& before, const ProgramFile& after, std::optional<double> timeout);

}  // namespace lpcheck
