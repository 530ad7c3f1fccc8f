#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/binder.hpp"
#include "lib/support/deadline.hpp"
#include "solver/programs/analysis.hpp"
#include "solver/verify/scope.hpp"

namespace lpcheck {

/// The least and the greatest value of each of these columns.
Box extent_in(const Trace& trace, const std::vector<std::string>& states);
/// Throws an InputError if a formula tests one of these actions for being a whole number that it could meet only by
/// chance. That is meant for a choice, and would be proved of a score.
void require_no_score_as_choice(const Formula& formula, const Graph& graph,
                                const std::map<std::string, ValueId>& actions, const Binding& binding);

/// Makes a problem in two steps, since a question must be read over the network's names before it can narrow the box.
/// A recurrent policy gives a recurrent graph, which only solver/recurrent may be asked about. Its arguments must
/// outlive it.
class NetworkProblemBuilder {
 public:
  enum class Names : std::uint8_t { kOfProgram, kWithActions };
  /// Binds the policy. The trace may be null. It is an InputError if the network does not reproduce its responses.
  NetworkProblemBuilder(const ProgramFile& file, const NetworkRequest& request, const Trace* trace, Names names,
                        const Deadline& deadline);
  /// For a policy that is bound already.
  NetworkProblemBuilder(const ProgramFile& file, const NetworkRequest& request, BoundInputs bound, const Trace* trace,
                        Names names, const Deadline& deadline);

  /// What formulas may mention.
  [[nodiscard]] std::vector<std::string> names() const;

  /// A state's range is the first there is of: that of `--box` within the program's own, the program's own, the one
  /// that a question has `stated`, the trace's extent, and that of the policy's task. The trace's is an assumption. A
  /// question says nothing of the steps that a recurrent policy saw before, so it then gives no range.
  ScopedProblem over_box(const Box& stated) &&;

  /// The scope alone, for several questions that each have their own box.
  [[nodiscard]] Scope scope_over(const Box& stated);
  /// Without a box.
  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const BoundInputs& bound() const { return bound_; }
  /// Throws an InputError if the formula compares a real-valued action as if it were a choice.
  void require_meant_actions(const Formula& formula);

 private:
  void build_network(Names names);
  [[nodiscard]] Interval extent_of(const std::string& state);
  void assume_ranges(const Scope& scope) const;

  const ProgramFile& file_;
  const NetworkRequest& request_;
  /// Only for a program with assumptions, since starting Z3 takes longer than many a proof.
  std::optional<Solver> solver_;
  BoxOption box_option_;
  BoundInputs bound_;
  const Trace* trace_;
  std::optional<Box> extent_;
  Network network_;
  std::vector<std::string> actions_;
  Scope scope_;
};

}  // namespace lpcheck
