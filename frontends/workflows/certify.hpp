#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/loop/reachability.hpp"
#include "frontends/binding/network_problem.hpp"
#include "solver/certify/certificate.hpp"
#include "solver/check/findings.hpp"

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
  PlantRequest plant;
};

struct ReachableConflicts;

struct CertifyResult : Certificate {
  ProgramFile file;
  Scope scope;
  std::optional<double> gap;
  std::vector<Finding> findings;
  /// Findings that could be neither made nor ruled out, and are not allowed.
  std::vector<std::string> open_questions;
  std::optional<double> limit;
  Status gate = Status::kUndecided;
  Status status = Status::kUndecided;
  /// Set with a plant.
  std::shared_ptr<const ReachableConflicts> reachable;
};

CertifyResult certify(const ProgramFile& file, const CertifyRequest& request);

}  // namespace lpcheck
