#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lib/scenario/rate.hpp"
#include "lib/scenario/scenario.hpp"

namespace lpcheck {

/// The rate that an envelope is held to, where the requirement allows none.
inline constexpr double kUsualEnvelopeRate = 0.01;

struct TestPlan {
  ScenarioSpace space;
  /// Whether runs with the same values can differ.
  bool has_noise = false;
  /// For each requirement, the share of runs in which it may fail.
  std::vector<double> allowed_rates;
  /// Of uniform ones. By default, enough for what is asked.
  std::optional<std::size_t> runs;
  std::uint64_t seed = 0;
  bool wants_envelopes = false;
  /// Progress is told between batches of uniform runs, and a cluster needs large ones.
  std::size_t largest_batch = 128;
  /// Both may be unset.
  std::function<bool()> must_stop;
  std::function<void(const std::string& doing, std::size_t done, std::size_t total)> progress;
};

struct SafeEnvelope {
  ScenarioSpace part;
  double volume = 0;
  double allowed_rate = 0;
  /// On fresh runs inside it.
  FailureRate rate;
  bool is_validated = false;
};

struct RequirementTest {
  /// Unknown comes first so that a verdict never set passes nothing.
  enum class Verdict : std::uint8_t { kUnknown, kRefuted, kObserved };

  Verdict verdict = Verdict::kUnknown;
  /// With short numbers.
  std::optional<Scenario> failing;
  std::size_t search_runs = 0;
  bool is_found_by_search = false;
  /// The uniform runs, which alone make the rate.
  std::vector<JudgedRun> runs;
  FailureRate rate;
  bool is_premise_met = false;
  /// Nothing if none was wanted, or no part seemed safe enough.
  std::optional<SafeEnvelope> envelope;
};

struct TestResults {
  std::vector<RequirementTest> requirements;
  std::size_t planned_runs = 0;
  bool is_cut_short = false;
};

/// Searches for a failure of each requirement, and then measures how often each fails. `measure` takes the large
/// batches of uniform runs, and must give what `simulate` would.
TestResults test_requirements(const TestPlan& plan, const Simulate& simulate, const Simulate& measure);

}  // namespace lpcheck
