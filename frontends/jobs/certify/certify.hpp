#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/certify/proved_bounds.hpp"
#include "frontends/jobs/certify/rule_inference.hpp"
#include "frontends/jobs/check/findings.hpp"

namespace lpcheck {

/// The most pairs of rules that a result lists unless it is asked for more.
inline constexpr std::size_t kPairsListed = 5000;
inline constexpr double kDefaultGap = 0.001;

struct CertifyRequest {
  NetworkRequest network;
  /// Compared with the network before anything is proved. It also gives ranges that nothing else does.
  TraceSource trace;
  /// The width of bracket at which to stop. By default kDefaultGap, or under a limit, any that decides it.
  std::optional<double> gap;
  std::optional<double> timeout;
  std::optional<double> max_conflict_volume;
  std::vector<std::string> allow;
};

struct CertifyResult {
  ProgramFile file;
  Scope scope;
  /// Proved bounds on the share of the box, within the domain, in which the inferred rules conflict. Nothing if the
  /// domain has no volume there.
  std::optional<Enclosure> volume;
  std::uint64_t cells = 0;
  std::optional<double> gap;
  bool gap_reached = false;
  std::uint64_t samples = 0;
  std::uint64_t conflicting_samples = 0;
  /// Satisfiable, with a witness, if any state conflicts.
  Answer conflict;
  /// The place in the trace of that witness, if it is a recorded state.
  std::optional<std::string> conflict_recorded_at;
  /// Rules that cannot hold together: two of different neurons, or an unsatisfiable one.
  std::vector<RuleInference> clashes;
  std::vector<NeuronBounds> bounds;
  std::vector<Finding> findings;
  /// Findings that could be neither made nor ruled out, and are not allowed.
  std::vector<std::string> open_questions;
  std::optional<double> limit;
  Status gate = Status::kUndecided;
  Status status = Status::kUndecided;

  /// The first `count` of the clashes: those that are inferred, then the unknown ones, then the rest.
  [[nodiscard]] std::vector<const RuleInference*> leading_clashes(std::size_t count) const;
  /// Nothing if it is undecided.
  [[nodiscard]] std::optional<bool> conflict_free() const;
};

CertifyResult certify(const ProgramFile& file, const CertifyRequest& request);

/// For a picture: the bracket after a brief refinement, and the largest cells in which every state conflicts.
struct ProvedRegions {
  Scope scope;
  std::optional<Enclosure> volume;
  std::vector<IntervalBox> cells;
};
ProvedRegions prove_regions(Analysis& analysis, const NetworkRequest& request, const Trace& trace,
                            std::optional<double> timeout);

}  // namespace lpcheck
