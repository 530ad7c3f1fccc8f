#pragma once

#include <optional>
#include <span>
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
  /// Why evidence that there is does not count.
  enum class Doubt : std::uint8_t {
    kNone,
    kFedOtherwise,        ///< a simulator feeds both alike, and not as the project feeds this one
    kEnvironmentChanged,  ///< the accepted policy earns less there than it did
    kNoBetterThanIdle,    ///< it was accepted elsewhere, and here it does no better than actions of zero
    kOtherDriver,         ///< it is not known to have driven the log that it was accepted with
  } doubt = Doubt::kNone;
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

  /// `test` is null, or a further log on which actions must be close. `driven` is null, or what a log shows that this
  /// policy is known to have driven.
  [[nodiscard]] Acceptance judge(const NetworkRequest& network, const Trace* test, const LogBehaviour* driven);
  /// Judges harmless and broken copies of the accepted policy, on a sample of the steps.
  [[nodiscard]] std::vector<SelfTestResult> test_itself();

 private:
  [[nodiscard]] bool is_fed_alike(const NetworkRequest& network) const;
  [[nodiscard]] bool has_environment_changed() const;
  [[nodiscard]] bool passes_idle_copy();
  [[nodiscard]] Acceptance judge_on(const NetworkRequest& network, std::span<const Trace* const> states,
                                    bool may_simulate, const LogBehaviour* driven);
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

SimulatedReturns simulated_returns(const Policy& policy, const Task& task, std::uint64_t seed);
/// Whether the two have one graph and the same weights, and interpret the same layer.
bool has_same_weights(const Policy& a, const Policy& b);
/// With the states and the observation spelt out, so that it is bound alike wherever it is used.
NetworkRequest pinned(NetworkRequest network, const BoundInputs& bound);

}  // namespace lpcheck
