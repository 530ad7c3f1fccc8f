#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/recording.hpp"
#include "frontends/workflows/extract.hpp"
#include "frontends/workflows/report.hpp"

#include "frontends/formats/stored/specification_file.hpp"
#include "frontends/workflows/acceptance_gate.hpp"
#include "frontends/workflows/run_directory.hpp"
#include "grammar/robot.hpp"

namespace lpcheck {

/// A policy, and where its steps come from. It needs a log or an environment.
struct Project {
  NetworkRequest network;
  TraceSource trace;
  /// Another log to check the rules on.
  TraceSource test;
  /// Beside a log, it only judges a policy that differs from the accepted one.
  std::optional<Task> simulator;
  EpisodePlan plan;
  /// The share of the accepted policy's return that may be lost.
  double tolerance = kToleratedLoss;
  /// It may say what feeds the policy.
  std::optional<Specification> specification;
  FittingMethod method;
  /// Its trace is filled in.
  CheckRequest check;
  std::optional<AcceptedPolicy> accepted;

  /// Null without one, for VNN-LIB, and for a simulated robot, whose lines say nothing of a log.
  [[nodiscard]] const ProgramFile* requirements() const {
    const ProgramFile* file = specification ? std::get_if<ProgramFile>(&*specification) : nullptr;
    return file != nullptr && !has_model(file->program) ? file : nullptr;
  }
};

struct PipelineResult {
  /// Nothing if the rules are the accepted policy's.
  std::optional<ExtractResult> fitted;
  ReportResult report;
  bool is_from_log = false;
};

/// Takes a project from its steps to checked rules. The project must outlive it.
class Pipeline {
 public:
  /// Opens any logs and binds the policy, with every recorded action as evidence.
  explicit Pipeline(const Project& project);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// It disowns a log that the accepted policy drove in its place.
  [[nodiscard]] const NetworkRequest& network() const { return network_; }
  /// Null without a log.
  [[nodiscard]] const BoundInputs* bound() const { return log_ ? &bound_ : nullptr; }

  /// The accepted weights keep their frozen rules, unless `refits`. Others get their own, which are checked on other
  /// steps than they were fitted on. Episodes are recorded into any `directory`. `name` is that of the program.
  [[nodiscard]] PipelineResult check_rules(const std::string& name, std::optional<double> timeout,
                                           RunDirectory* directory, bool refits) const;
  /// There must be an accepted policy.
  [[nodiscard]] Acceptance hold_against_accepted() const;
  /// The project's policy as a new reference, and how its gate fares on copies of it.
  [[nodiscard]] AcceptedPolicy as_accepted(const CheckResult& checked) const;
  [[nodiscard]] std::vector<SelfTestResult> test_gate(const AcceptedPolicy& accepted) const;

 private:
  void open_logs();
  /// Whether the accepted policy drove a log that this one did not, or was accepted beside it. If so, it is kept.
  bool excuse_as_earlier(const Trace& log, const Reproduction& mismatched);
  [[nodiscard]] bool drove_checked_log() const;
  [[nodiscard]] TraceSource driven(const Trace& trace, const std::optional<TracePart>& part) const;
  void require_driver(CheckRequest& check) const;
  /// Sets the steps to fit on and those to check on. Gives what to say of them.
  std::vector<std::string> split_logs(bool is_frozen, ExtractRequest& fitting, CheckRequest& check) const;
  void record_steps(bool is_frozen, RunDirectory* directory, ExtractRequest& fitting, CheckRequest& check) const;
  [[nodiscard]] NetworkRequest pinned_network() const {
    return log_ ? pinned(project_.network, bound_) : project_.network;
  }
  [[nodiscard]] AcceptanceGate gate_of(const AcceptedPolicy& accepted) const;

  const Project& project_;
  NetworkRequest network_;
  std::optional<Trace> log_;
  std::optional<Trace> test_;
  BoundInputs bound_;
  /// What the log that the rules are checked on shows of the policy.
  std::optional<Reproduction> on_checked_log_;
  bool follows_other_driver_ = false;
  /// Those that an accepted policy drove, and not this one.
  std::vector<LogBehaviour> earlier_logs_;
};

}  // namespace lpcheck
