#pragma once

#include <optional>
#include <vector>

#include "solver/decide/decide.hpp"
#include "solver/rules/core.hpp"
#include "solver/rules/region.hpp"

namespace lpcheck {

struct RuleAnswer : Decided {
  std::vector<Point> witnesses;
  /// The satisfying states; for a refuted claim, the counterexamples. Nothing for a question about many slabs.
  std::optional<Region> region;
  /// Why there is no such state, or no counterexample.
  std::optional<Core> core;
};

/// Over the program's domain, which must have a state. A core credits the rules that the question `named` to their
/// lines.
RuleAnswer answer_about_rules(Solver& solver, const Program& program, const Question& question,
                              const std::vector<RuleRef>& named);

}  // namespace lpcheck
