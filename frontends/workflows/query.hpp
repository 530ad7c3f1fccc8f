#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/binding/loop/reachability.hpp"
#include "frontends/binding/network_problem.hpp"
#include "solver/programs/matches.hpp"
#include "solver/rules/region.hpp"

namespace lpcheck {

struct QueryRequest {
  std::string formula;
  std::optional<std::string> implies;
  std::size_t witnesses = 1;
  TraceSource trace;
  std::optional<double> timeout;
  /// Given the trace's header, then each matching row as it is written in the trace.
  RowSink rows;
  /// With a network, the formulas may also name its responses and actions, and the answer holds within a box.
  std::optional<NetworkRequest> network;
  PlantRequest plant;
};

struct HistoryEvidence;
struct ReachableQuery {
  LoopScope scope;
  std::optional<Rational> horizon;
  /// Of what a witness would satisfy.
  Reaching sought;
};

struct QueryResult {
  using Outcome = QueryOutcome;

  ProgramFile file;
  std::vector<Formula> formulas;  ///< the query, then any conclusion
  Outcome outcome = Outcome::kUnknown;
  /// Set if it holds only in real arithmetic, with any wider conclusion that is proved.
  bool is_stopped_by_rounding = false;
  std::optional<Formula> provable;
  /// It is unknown only because an assumption is open.
  bool is_withheld = false;
  /// The satisfying states; for a refuted claim, the counterexamples.
  std::optional<Region> region;
  std::vector<Point> witnesses;
  /// The first witnesses may be recorded states. These are their places in the trace.
  std::vector<std::string> recorded_at;
  /// The recorded states outside the box at which the network satisfies the query and breaks any conclusion.
  std::uint64_t breaking_outside = 0;
  /// Why there is no such state, or no counterexample.
  std::optional<Core> core;
  std::optional<Matches> matches;
  /// For a query about a network: what it was about, and at each witness the responses and actions that it names.
  std::optional<Scope> scope;
  std::vector<std::vector<std::pair<std::string, double>>> outputs;
  /// Set if it was about the states that can be reached. A witness is then a start.
  std::shared_ptr<const ReachableQuery> reachable;
  /// Set if it was about one step of a recurrent policy. A witness is then the last state of a history.
  std::shared_ptr<const HistoryEvidence> history;

  [[nodiscard]] Status status() const;
};

QueryResult query(const ProgramFile& file, const QueryRequest& request);

}  // namespace lpcheck
