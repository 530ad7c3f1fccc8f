#include "frontends/workflows/pipeline.hpp"

#include <fmt/core.h>

#include "frontends/binding/episodes.hpp"
#include "lib/support/text.hpp"
#include "lib/support/time_budget.hpp"

namespace lpcheck {

Pipeline::Pipeline(const Project& project) : project_(project), network_(project.network) {
  if (project.trace.given())
    open_logs();
  else
    bound_.binding = bind_to_task(network_.policy, project.simulator.value());
}

void Pipeline::record_steps(bool is_frozen, RunDirectory* directory, ExtractRequest& fitting,
                            CheckRequest& check) const {
  const Task& task = project_.simulator.value();
  const auto record = [&](const std::string& name, std::uint64_t seed) -> TraceSource {
    const EpisodePlan plan{project_.plan.episodes, seed};
    if (directory == nullptr) return RecordedEpisodes(network_.policy, task, plan).trace;
    directory->write(name, [&](const std::string& path) {
      CsvSink sink(path);
      record_episodes(network_.policy, task, plan, sink);
      sink.commit();
    });
    return {{{directory->path(name)}}};
  };
  if (!is_frozen) fitting.trace = record("train.csv", project_.plan.seed);
  fitting.states = literal_list(task.state_names);
  check.trace = record("test.csv", project_.plan.seed + 1);
  check.trace.where = project_.trace.where;
}

PipelineResult Pipeline::check_rules(const std::string& name, std::optional<double> timeout, RunDirectory* directory,
                                     bool refits) const {
  const TimeBudget budget(timeout);
  const std::optional<AcceptedPolicy>& accepted = project_.accepted;
  const bool is_frozen =
      !refits && accepted && has_same_weights(network_.policy.policy, accepted->network.policy.policy) &&
      log_.has_value() == accepted->log.has_value() && (!log_ || bound_.states == accepted->rules.program.variables());
  ExtractRequest fitting{.neurons = join(numbered_names("z", bound_.binding.neurons), ","), .method = project_.method};
  CheckRequest check = project_.check;
  std::vector<std::string> notes;
  if (log_) {
    notes = split_logs(is_frozen, fitting, check);
    require_driver(check);
  } else {
    record_steps(is_frozen, directory, fitting, check);
  }
  // Reducing the rules only makes them easier to read, so most of the time is kept for the check.
  fitting.timeout = budget.seconds_left(0.25);
  std::optional<ExtractResult> fitted;
  if (!is_frozen) fitted = extract(fitting);
  if (is_frozen)
    notes.push_back(
        fmt::format("The weights are the accepted ones, so the rules are those of {}.", accepted->rules.name));
  check.solver.timeout = budget.seconds_left();
  // The held-out part of a log may lack steps that a memory needs.
  const PolicyFile& file = network_.policy;
  const bool ranks = directory != nullptr && !file.rules && !sees_images(file.policy) &&
                     !(file.policy.graph.is_recurrent() && (log_ || check.trace.where));
  NetworkRequest ranked = pinned_network();
  if (ranks && !log_) ranked.policy = in_task(std::move(ranked.policy), project_.simulator.value());
  ReportResult checked = report({name, fitted ? fitted->extraction.program : accepted->rules.program}, check,
                                std::nullopt, ranks ? &ranked : nullptr);
  checked.binding = bound_.binding;
  checked.check.notes.insert(checked.check.notes.begin(), notes.begin(), notes.end());
  if (!log_ && directory != nullptr && project_.simulator->camera)
    checked.gallery = typical_frames(checked.check.file, network_.policy, *project_.simulator, project_.plan.seed + 1);
  return {std::move(fitted), std::move(checked), log_.has_value()};
}

AcceptanceGate Pipeline::gate_of(const AcceptedPolicy& accepted) const {
  const Task* simulator = project_.simulator ? &*project_.simulator : nullptr;
  // A policy that was accepted in an environment alone has no binding to a log's columns.
  return {accepted, log_ && (accepted.log || simulator == nullptr) ? &*log_ : nullptr, simulator, project_.plan.seed,
          project_.tolerance};
}

Acceptance Pipeline::hold_against_accepted() const {
  const AcceptedPolicy& accepted = project_.accepted.value();
  if (project_.simulator) std::ignore = bind_to_task(network_.policy, *project_.simulator);
  std::optional<LogBehaviour> behaviour;
  // Actions that never vary could be any dead policy's, but a log of those can only show harm.
  if (accepted.log && on_checked_log_ && on_checked_log_->matches() && !on_checked_log_->compared.actions.empty()) {
    const Trace& log = test_ ? *test_ : log_.value();
    if (log.has_all(accepted.log->states)) behaviour = LogBehaviour::of(log, accepted.log->states);
    if (behaviour && behaviour->is_same_log(*accepted.log) && behaviour->means == accepted.log->means)
      behaviour.reset();
  }
  Acceptance found = gate_of(accepted).judge(pinned_network(), test_ && accepted.log ? &*test_ : nullptr,
                                             behaviour ? &*behaviour : nullptr);
  if (found.logged && !drove_checked_log()) found.status = worse(found.status, Status::kUndecided);
  return found;
}

AcceptedPolicy Pipeline::as_accepted(const CheckResult& checked) const {
  AcceptedPolicy accepted{.network = pinned_network(),
                          .rules = checked.file,
                          .measures = headline_measures(checked),
                          .earlier_logs = earlier_logs_};
  if (project_.simulator && !project_.simulator->camera)
    accepted.simulated = simulated_returns(network_.policy.policy, *project_.simulator, project_.plan.seed);
  if (!log_) return accepted;
  const bool drove_log = project_.network.vouches_for_log() || (bound_.reproduction && bound_.reproduction->matches());
  const bool drove_only_test = test_ && drove_checked_log() && !drove_log;
  accepted.log = LogBehaviour::of(drove_only_test ? *test_ : *log_, bound_.states);
  accepted.drove_log = drove_log || drove_only_test;
  return accepted;
}

std::vector<SelfTestResult> Pipeline::test_gate(const AcceptedPolicy& accepted) const {
  if (project_.simulator) std::ignore = bind_to_task(network_.policy, *project_.simulator);
  return gate_of(accepted).test_itself();
}

}  // namespace lpcheck
