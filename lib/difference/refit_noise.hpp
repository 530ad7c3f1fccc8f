#pragma once

#include <optional>
#include <vector>

#include "lib/interpret/extraction.hpp"

/// Trees are unstable: the same weights, fitted on other episodes, give other thresholds and often other splits. These
/// measures of how far two programs are apart come with the most that such noise explains.
namespace lpcheck {

struct MeasuredChange {
  double size = 0;
  /// The largest that refitting, or recording other episodes, accounts for.
  double noise = 0;

  [[nodiscard]] bool is_real() const { return size > noise; }
};

/// How well one neuron's rules fit recorded steps.
struct RuleQuality {
  /// The share of the response's variance that the true rule explains.
  double r2 = 0;
  /// The share of steps at which the response infers the true rule.
  double accuracy = 0;
};

struct RuleChange {
  RuleQuality before;
  RuleQuality after;
  MeasuredChange r2;
  MeasuredChange accuracy;
};

/// For each neuron of the data, which both programs must have: how differently their rules fit it, beside how much that
/// varies among refits on a part of its episodes. The programs were fitted on at least `fitted_steps`, if that is
/// known.
std::vector<RuleChange> compare_rule_fits(const Program& before, const Program& after, const Dataset& data,
                                          const ExtractionOptions& refit, std::optional<std::size_t> fitted_steps);

/// For each neuron: how far its response to a state has moved from one dataset to the other, in standard deviations.
/// If both hold the same states, they are compared step by step. Otherwise their means are compared within each rule of
/// the program, and the noise is what shuffling the episodes between the two gives.
std::vector<MeasuredChange> compare_responses(const Program& program, const Dataset& before, const Dataset& after);

/// For each step, the position of its episode; or of its block of steps, if there are too few episodes to resample.
std::vector<std::uint32_t> resampling_units(const Dataset& data);
/// For each neuron of the data and each step, the first of the neuron's rules that holds; their number if none does.
std::vector<std::vector<std::uint32_t>> true_rules(const Program& program, const Dataset& data);

}  // namespace lpcheck
