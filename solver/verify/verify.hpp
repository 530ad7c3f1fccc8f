#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/support/status.hpp"
#include "solver/network/refutation/failing_region.hpp"
#include "solver/verify/loop_claim.hpp"
#include "solver/verify/near.hpp"
#include "solver/verify/proofs.hpp"
#include "solver/verify/recorded.hpp"
#include "solver/verify/recurrence.hpp"

namespace lpcheck {

struct VerifySettings {
  /// How much is found out about a refutation. Each includes those before it.
  enum class Detail : std::uint8_t {
    kWitness,
    kRegion,
    kStates,  ///< enough violating states, sampled and recorded, for a picture or a table
  };

  bool makes_proofs = false;
  /// If they are given, they are checked in place of a search.
  std::shared_ptr<const ProofFile> proofs;
  /// In seconds, for each requirement.
  double timeout = kSecondsForNetwork;
  std::optional<double> gap;
  Detail detail = Detail::kRegion;
  /// As a Console's. They may be unset.
  std::function<void(const std::string& line)> note;
  std::function<std::shared_ptr<const std::atomic<bool>>()> catch_interrupt;
};

/// Unknown comes first so that a verdict never set proves nothing.
enum class RequirementVerdict : std::uint8_t { kUnknown, kProved, kRefuted, kVacuous, kObserved };

/// How a witness stands to the states that the robot was seen in.
struct WitnessOrigin : NearestStep {
  enum class Kind : std::uint8_t { kRecorded, kNear, kFar };
  Kind kind = Kind::kFar;
};

struct RequirementResult : BoundRequirement {
  RequirementVerdict verdict = RequirementVerdict::kUnknown;
  /// If it is refuted.
  std::optional<Counterexample> witness;
  /// If there is also a log with all the states.
  std::optional<WitnessOrigin> origin;
  /// At the witness, by the name of each twin.
  std::vector<std::pair<std::string, Point>> twin_states;
  std::optional<FailingRegion> region;
  /// No counterexample was found in the box, but recorded steps break it: they lie outside, or their values are not
  /// quite the network's. The witness is then such a step.
  bool is_refuted_by_trace_alone = false;
  bool holds_in_box = false;
  std::optional<RecordedSteps> recorded;
  /// The place of a recorded state that breaks it, if one is known.
  std::optional<std::string> first_recorded_violation;
  Stop stop = Stop::kDecided;
  /// If rounding stopped it: a wider conclusion that is proved.
  std::optional<Formula> provable;
  /// If it is vacuous: no policy could break it. Otherwise nothing meets its premise.
  bool holds_of_any_policy = false;
  std::optional<PartialProof> partial;
  std::optional<LocalProof> local;
  /// If it has `near`.
  std::optional<NearProof> near_proof;
  /// If proofs are made or checked.
  std::optional<ProofReport> proof;
  /// If a gap was asked for.
  std::optional<Enclosure> violated_volume;
  /// For VNN-LIB, all the network's outputs at the witness.
  std::vector<double> all_outputs;
  /// Set if it is about trajectories. Its box is then that of the start, and it has no claim.
  std::shared_ptr<LoopResult> loop;
  /// Set if it is about one step of a recurrent policy. A witness is then the last state of a history.
  std::shared_ptr<HistoryEvidence> history;

  void take(const Decided& decided);
  [[nodiscard]] Status status() const;
};

struct VerifyResult {
  std::string specification;
  bool is_vnnlib = false;
  /// In the order of the file.
  std::vector<RequirementResult> requirements;
  std::vector<std::string> states;
  /// With a network. Each requirement has its own box.
  std::optional<Scope> scope;
  /// With a requirement about trajectories.
  std::optional<LoopScope> loop_scope;
  /// With a trace.
  std::optional<std::string> trace_name;
  ScanSummary scan;
  std::optional<double> gap;

  [[nodiscard]] Status status() const;
  /// Null without a network.
  [[nodiscard]] const Binding* binding() const;
};

/// Adds the requirements about one step to the result. Without a policy, they are checked on the logs alone.
void decide_steps(const BoundRequirements& bound, const VerifiedPolicy* policy, std::span<const Trace> logs,
                  const VerifySettings& request, VerifyResult& result);
/// Each has its `loop`. Without a policy, the plant runs by itself.
void decide_trajectories(std::vector<RequirementResult>& requirements, bool has_policy, const VerifySettings& request);
/// The last step of any verification: it withholds each pass that lacks a wanted proof or rests on an open assumption.
void conclude_verdicts(const VerifySettings& request, VerifyResult& result);

}  // namespace lpcheck
