#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/inputs/network_problem.hpp"
#include "lib/metrics/bootstrap.hpp"
#include "solver/rules/region.hpp"

namespace lpcheck {

using RowSink = std::function<void(std::span<const std::string> cells)>;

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
};

/// The recorded steps whose state satisfies a query.
struct Matches {
  std::string trace_name;
  std::uint64_t steps = 0;
  std::uint64_t dropped_rows = 0;
  std::uint64_t matching = 0;
  /// Of the matching steps, those that break the conclusion of `--implies`, and those outside the domain.
  std::uint64_t violating = 0;
  std::uint64_t out_of_domain = 0;
  std::optional<std::string> first_violation;                   ///< its place
  std::vector<std::pair<std::string, std::uint64_t>> episodes;  ///< label and matching steps, where there are any
  std::size_t all_episodes = 0;
  /// Label and steps that break the conclusion, where there are any.
  std::vector<std::pair<std::string, std::uint64_t>> violating_episodes;
  /// For each neuron that the query names and the trace has.
  std::vector<std::pair<std::string, std::optional<Range>>> responses;
};

struct QueryResult {
  enum class Outcome : std::uint8_t {
    kUnknown,
    kSat,
    kUnsat,
    kProved,
    kRefuted,
    kVacuous,
    kContradicted,  ///< proved within the domain, yet recorded steps break the conclusion
  };

  ProgramFile file;
  std::vector<Formula> formulas;  ///< the query, then any conclusion
  Outcome outcome = Outcome::kUnknown;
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

  [[nodiscard]] Status status() const;
};

QueryResult query(const ProgramFile& file, const QueryRequest& request);

}  // namespace lpcheck
