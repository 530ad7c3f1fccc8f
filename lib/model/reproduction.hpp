#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/model/bound_policy.hpp"
#include "lib/trace/trace.hpp"

/// A log's own responses and actions are the only evidence that a network is fed and read as it was on the robot.
namespace lpcheck {

/// A response or an action: its name in formulas, its position in the layer or the output, and its column in a log.
struct NamedOutput {
  std::string name;
  std::size_t position = 0;
  std::string column;
};

/// Those that a log has.
struct RecordedOutputs {
  std::vector<NamedOutput> responses;
  std::vector<NamedOutput> actions;

  [[nodiscard]] bool empty() const { return responses.empty() && actions.empty(); }
};

/// A recorded column that is not the network's, clipped or not.
struct Mismatch {
  NamedOutput output;
  std::uint64_t steps = 0;
  /// At the step where they differ most.
  std::string place;
  double recorded = 0;
  double computed = 0;
};

/// How well a network reproduces a log.
struct Reproduction {
  /// Those that were compared.
  std::uint64_t steps = 0;
  RecordedOutputs compared;
  std::vector<Mismatch> responses_differing;
  std::vector<Mismatch> actions_differing;
  /// The actions that match once the network's output is clipped to the range that the log has.
  std::vector<std::string> clipped;
  /// The log has the position of the network's highest score, not the scores.
  bool as_choice = false;
  /// Whether every compared action, and some response, takes more than one value. A constant shows next to nothing.
  bool actions_vary = false;
  bool responses_vary = false;

  [[nodiscard]] bool matches() const { return responses_differing.empty() && actions_differing.empty(); }
};

/// Compares a policy with a log during a scan. The policy must outlive it.
class LogComparison {
 public:
  /// With kSample, a policy without memory is run on all of a log's first steps, and on some of the later ones.
  enum class Effort : bool { kSample, kEveryStep };

  /// Adds what it reads to the scan's columns.
  LogComparison(const BoundPolicy& policy, RecordedOutputs outputs, Effort effort, const Trace& trace,
                std::vector<std::string>& columns);
  ~LogComparison();
  LogComparison(const LogComparison&) = delete;
  LogComparison& operator=(const LogComparison&) = delete;

  /// As a scan's visitor.
  [[nodiscard]] std::function<void()> visit(const Batch& batch);
  [[nodiscard]] Reproduction result() const;
  /// Two states that could change places and leave the log just as well reproduced, if there are any. That is so if
  /// they are alike in it, or if its actions are saturated.
  [[nodiscard]] std::optional<std::pair<std::string, std::string>> interchangeable_states() const;

 private:
  class Pass;
  std::unique_ptr<Pass> pass_;
};

}  // namespace lpcheck
