#pragma once

#include <functional>
#include <optional>

#include "lib/scenario/scenario.hpp"

namespace lpcheck {

/// Gives one requirement's outcome in each scenario.
using JudgeScenarios = std::function<std::vector<RunOutcome>(std::span<const Scenario> scenarios)>;

struct FailureSearch {
  std::optional<Scenario> failing;
  /// Up to the first that failed.
  std::size_t runs = 0;
};

/// Looks for a run that fails, by making the margin smaller. Its runs are chosen to be bad, so they say nothing of a
/// rate. `go_on` is told how many there have been.
FailureSearch search_for_failure(const ScenarioSpace& space, const JudgeScenarios& judge, std::uint64_t seed,
                                 const std::function<bool(std::size_t runs)>& go_on);

/// One that fails too, in numbers with as few digits as that allows.
Scenario shortened(const ScenarioSpace& space, const JudgeScenarios& judge, Scenario failing);

}  // namespace lpcheck
