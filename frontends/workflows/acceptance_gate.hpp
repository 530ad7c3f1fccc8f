#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/environment.hpp"
#include "frontends/workflows/accepted_folder.hpp"
#include "lib/comparison/policy_diff.hpp"
#include "lib/comparison/trial.hpp"

namespace lpcheck {

/// How a policy stands against the accepted one.
struct Acceptance {
  enum class Evidence : std::uint8_t { kNone, kActions, kSimulation, kLog };

  Status status = Status::kUndecided;
  Evidence evidence = Evidence::kNone;
  /// Nothing if the two cannot be compared at the same states.
  std::optional<ActionGap> gap;
  /// Why not.
  std::string incomparable;
  bool is_choice = false;
  /// Where the actions differ most.
  std::vector<GapRegion> regions;
  std::optional<TrialResult> simulated;
  std::optional<LogComparisonResult> logged;
  /// A simulator feeds both alike, so it cannot judge a policy that the project feeds otherwise.
  bool is_fed_otherwise = false;
};

struct SelfTestResult {
  std::string copy;
  bool should_pass = false;
  Acceptance found;

  [[nodiscard]] bool is_false_pass() const { return !should_pass && found.status == Status::kPass; }
};

/// Holds policies against the accepted one, on the first evidence that there is. Its arguments must outlive it.
class AcceptanceGate {
 public:
  /// At least one of the log and the simulator is needed. Without a log, actions are compared on the accepted policy's
  /// own episodes.
  AcceptanceGate(const AcceptedPolicy& accepted, const Trace* log, const Task* simulator, std::uint64_t seed,
                 double tolerance);

  /// `driven` is null, or what a log shows that this policy is known to have driven.
  [[nodiscard]] Acceptance judge(const NetworkRequest& network, const LogBehaviour* driven);
  /// Judges harmless and broken copies of the accepted policy, on a sample of the steps.
  [[nodiscard]] std::vector<SelfTestResult> test_itself();

 private:
  [[nodiscard]] Acceptance judge_on(const NetworkRequest& network, const Trace* states, const LogBehaviour* driven);
  void compare_actions(NetworkRequest network, const Trace& states, Acceptance& found) const;

  const AcceptedPolicy& accepted_;
  const Trace* log_;
  const Task* simulator_;
  double tolerance_;
  std::optional<Trial> trial_;
  /// Some of the log's steps, or of the accepted policy's episodes.
  Steps sample_;
  /// Their states. Nothing for a policy that sees images.
  std::optional<Trace> sample_trace_;
  std::optional<SimulatedTrace> episodes_;
};

/// Whether the two have one graph and the same weights, and interpret the same layer.
bool has_same_weights(const Policy& a, const Policy& b);
/// With the states and the observation spelt out, so that it is bound alike wherever it is used.
NetworkRequest pinned(NetworkRequest network, const BoundInputs& bound);

}  // namespace lpcheck
