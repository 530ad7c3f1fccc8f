#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lib/support/random.hpp"

/// Testing by simulation. Nothing here proves anything, or knows what is simulated.
namespace lpcheck {

/// What is drawn for each run, and constant in it.
struct VariedParameter {
  std::string name;
  double low = 0;
  double high = 0;

  [[nodiscard]] bool varies() const { return low < high; }
};
using ScenarioSpace = std::vector<VariedParameter>;

/// All that one run depends on.
struct Scenario {
  /// One for each parameter.
  std::vector<double> values;
  std::uint32_t noise_seed = 0;

  static Scenario drawn(const ScenarioSpace& space, Random& random) {
    Scenario scenario;
    for (const VariedParameter& each : space) scenario.values.push_back(random.uniform(each.low, each.high));
    scenario.noise_seed = static_cast<std::uint32_t>(random.below(std::size_t{1} << 31U));
    return scenario;
  }
};

/// What one run shows of one requirement.
struct RunOutcome {
  /// How far it stayed from failing, for a search to make smaller.
  double margin = 0;
  bool fails = false;
  bool meets_premise = true;
  bool is_unstable = false;
  /// If it is a conjunction, the margin of each part.
  std::vector<double> parts;
};

/// For each scenario, an outcome for each requirement. The same scenario always gives the same.
using Simulate = std::function<std::vector<std::vector<RunOutcome>>(std::span<const Scenario> scenarios)>;

/// A run, as one requirement sees it.
struct JudgedRun : RunOutcome {
  Scenario scenario;
};

}  // namespace lpcheck
