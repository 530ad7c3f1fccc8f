#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/inputs/analysis.hpp"
#include "frontends/inputs/reproduction.hpp"
#include "grammar/observe.hpp"
#include "lib/support/deadline.hpp"
#include "solver/network/problem.hpp"

namespace lpcheck {

/// Halving boxes need never end, so proofs about a network have a timeout even if the user gives none.
inline constexpr double kSecondsForNetwork = 60;

struct NetworkRequest {
  PolicyFile policy;
  StateMapping mapping;
  /// As BoxOption reads it.
  std::optional<std::string> box;
  /// Limits what is said of a recurrent policy to so many steps after a reset.
  std::optional<std::size_t> history;
};

/// Throws an InputError if the line does not fit the network, or if `--state` gives the inputs too.
void require_fitting_observation(const ObserveLine& observe, const ProgramFile& file, const NetworkRequest& request);

/// The histories that proofs about a recurrent policy are for.
struct MemoryScope {
  /// The most steps after a reset. Nothing means any number.
  std::optional<std::size_t> history;
  /// Holds the memory after each of them. A side is the whole line if no bound was proved.
  IntervalBox range;
};

/// What the proofs of a result are about, for its reader.
struct Scope {
  Binding binding;
  /// The network's inputs in terms of the states.
  std::string inputs;
  std::vector<std::string> states;
  Box box;
  /// The states whose range is only as far as the trace went.
  std::vector<std::string> ranges_from_trace;
  std::optional<Reproduction> reproduction;
  std::vector<std::string> notes;
  std::optional<MemoryScope> memory;

  /// The binding's, and one for each recorded action that the network does not reproduce.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

/// A policy tied to a program's states and neurons over a box, and how it was tied.
struct ScopedProblem {
  NetworkProblem problem;
  Scope scope;
};

/// Makes a problem in two steps, since a question must be read over the network's names before it can narrow the box.
/// Its arguments must outlive it.
class NetworkProblemBuilder {
 public:
  enum class Names : std::uint8_t { kOfProgram, kWithActions };
  /// If memory is allowed, a recurrent policy gives a recurrent graph, which only solver/recurrent may be asked about.
  enum class Memory : std::uint8_t { kRefused, kAllowed };
  /// It is an InputError if the policy sees images.
  NetworkProblemBuilder(const ProgramFile& file, const NetworkRequest& request, Names names, const Deadline& deadline,
                        Memory memory = Memory::kRefused);

  /// What formulas may mention.
  [[nodiscard]] std::vector<std::string> names() const;

  /// A state's range is the first there is of: that of `--box` within the program's own, the program's own, the one
  /// that a question has `stated`, the trace's extent, and that of the policy's task. The trace may be null. It is an
  /// InputError if the network does not reproduce its responses. A question says nothing of the steps that a recurrent
  /// policy saw before, so it then gives no range.
  ScopedProblem over_box(const Box& stated, const Trace* trace) &&;

  /// The same in parts, for several questions that each have their own box.
  void compare(const Trace& trace);
  [[nodiscard]] Scope scope_over(const Box& stated);
  /// Without a box.
  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] const Network& network() const { return network_; }

 private:
  void name_responses(Names names);
  void build_network(Names names);

  const ProgramFile& file_;
  const NetworkRequest& request_;
  /// Only for a program with assumptions, since starting Z3 takes longer than many a proof.
  std::optional<Solver> solver_;
  BoxOption box_option_;
  ObservationMap map_;
  Network network_;
  std::vector<NamedOutput> responses_;
  bool names_actions_ = false;
  Scope scope_;
};

}  // namespace lpcheck
