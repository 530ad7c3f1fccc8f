#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/interpret/extraction.hpp"
#include "lib/learning/step_source.hpp"
#include "lib/metrics/bootstrap.hpp"
#include "lib/repair/fine_tuner.hpp"

namespace lpcheck {

/// How rules that were fitted afresh fare on other steps.
struct RuleAssessment {
  Program program;
  Estimate conflict_rate;
  std::optional<double> containment;
  /// The mean of the neurons' own. A neuron that no longer varies counts as 0.
  double r2 = 0;
  std::size_t informative = 0;
};

/// What some steps show of a policy. Without a simulator it has no episodes.
struct PolicyAssessment : EpisodeOutcomes {
  std::size_t steps = 0;
  /// From the original policy's action at the same states. For choices, the mean is the share in which they differ.
  double largest_gap = 0;
  double mean_gap = 0;
  std::optional<RuleAssessment> rules;

  static PolicyAssessment of(const Steps& steps, ActionGaps gaps) {
    return {{steps.returns, steps.endings, steps.lengths}, steps.size(), gaps.largest, gaps.mean};
  }
  [[nodiscard]] std::optional<double> mean_return() const { return mean_of(returns, std::nullopt).value; }
};

struct Assessor {
  const Policy& original;
  const ActionSpace& actions;
  const std::vector<std::string>& state_names;
  const ExtractionOptions& extraction;

  /// The policy has the original's graph. Rules are assessed only if there are steps to fit them on.
  [[nodiscard]] PolicyAssessment operator()(const Policy& policy, const Steps& steps, const Steps* fitted_on) const;
};

}  // namespace lpcheck
