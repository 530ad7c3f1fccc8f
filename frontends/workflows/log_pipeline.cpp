// The part of a pipeline that is about a robot's logs: who drove them, and which of their steps check the rules.
#include <algorithm>
#include <functional>

#include "frontends/binding/logs/held_out.hpp"
#include "frontends/binding/logs/log_evidence.hpp"
#include "frontends/binding/logs/policy_responses.hpp"
#include "frontends/workflows/pipeline.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Rules fitted on the steps that they are checked on would pass too easily.
void require_other_files(const TraceSource& fitting, const TraceSource& test) {
  TraceFiles both{fitting.files.paths};
  both.paths.insert(both.paths.end(), test.files.paths.begin(), test.files.paths.end());
  std::ignore = fitting.files.expanded();
  std::ignore = test.files.expanded();
  try {
    std::ignore = both.expanded();
  } catch (const InputError&) {
    refuse("--test has a file of --trace, but rules must be checked on other steps; without --test, some are held out");
  }
}

bool is_mismatched(const std::optional<Reproduction>& found) { return found && !found->actions_differing.empty(); }

}  // namespace

bool Pipeline::excuse_as_earlier(const Trace& log, const Reproduction& mismatched) {
  if (!project_.accepted || !project_.accepted->log || !log.has_all(project_.accepted->log->states)) return false;
  const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
  std::vector<std::string> columns = project_.accepted->log->states;
  for (const NamedOutput& action : mismatched.compared.actions) columns.push_back(action.column);
  LogBehaviour behaviour = LogBehaviour::of(log.dropping_missing(), columns);
  if (std::ranges::none_of(project_.accepted->earlier_logs,
                           std::bind_front(&LogBehaviour::has_same_values, &behaviour))) {
    NetworkRequest accepted = project_.accepted->network;
    accepted.action_columns = project_.network.action_columns;
    const std::optional<Reproduction> found = bind_policy(accepted, {.log = &log}).reproduction;
    if (!found || !found->actions_differing.empty()) return false;
  }
  earlier_logs_.push_back(std::move(behaviour));
  return true;
}

void Pipeline::open_logs() {
  const TraceSource& trace = project_.trace;
  const Trace& log = log_.emplace(open_trace({trace.files, {}, trace.tables}, Program(), Passes::kSeveral).trace);
  BindingContext context{project_.requirements(), &log, BindingContext::Comparison::kEveryStep};
  std::vector<Assumption> assumed;
  const auto bind_apart = [&] {
    const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
    bound_ = bind_policy(network_, context);
    assumed = apart.all();
  };
  bind_apart();
  // A log that the accepted policy drove says nothing for a new one, or against it.
  follows_other_driver_ =
      bound_.reproduction && !bound_.reproduction->matches() && excuse_as_earlier(log, *bound_.reproduction);
  if (follows_other_driver_) {
    network_.action_columns = "none";
    bind_apart();
  }
  AssumptionLog::note(assumed);
  log.require(bound_.states);
  on_checked_log_ = bound_.reproduction;
  if (!project_.test.given()) return;

  require_other_files(trace, project_.test);
  context.log = &test_.emplace(project_.test.files.open(Passes::kSeveral));
  test_->require(bound_.states);
  BoundInputs again = bound_;
  again.reproduction.reset();
  {
    const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
    compare_with_log(again, project_.network, context);
    assumed = apart.all();
  }
  on_checked_log_ = again.reproduction;
  if (!on_checked_log_ || on_checked_log_->matches() || !excuse_as_earlier(*test_, *on_checked_log_))
    return AssumptionLog::note(assumed);
  on_checked_log_.reset();
  network_.action_columns = "none";
}

bool Pipeline::drove_checked_log() const {
  return on_checked_log_ && on_checked_log_->matches() &&
         (on_checked_log_->actions_vary || on_checked_log_->responses_vary);
}

TraceSource Pipeline::driven(const Trace& trace, const std::optional<TracePart>& part) const {
  return {.files = project_.trace.files.applied(),
          .where = project_.trace.where,
          .tables = with_responses(trace, bound_, part),
          .part = part};
}

/// Rules that hold of any network can pass on a log that this one did not drive, and so can that log's return.
void Pipeline::require_driver(CheckRequest& check) const {
  const bool gates_return = check.gates.has("min-return");
  const std::optional<Reproduction>& first = is_mismatched(bound_.reproduction) ? bound_.reproduction : on_checked_log_;
  if (is_mismatched(first) || (network_.disowns_log() && !drove_checked_log()))
    std::erase_if(check.gates, [](const auto& gate) { return gate.first->name == "min-return"; });
  if (is_mismatched(first)) {
    check.findings.push_back(
        {kMismatchFinding.name,
         describe(*first, bound_.binding) +
             (gates_return ? ". --min-return is refused, since that log's return is not this policy's" : "")});
    return;
  }
  if (!gates_return || drove_checked_log()) return;
  if (project_.network.disowns_log())
    refuse(
        "--min-return would gate the return of another policy, since --action-columns none says that one drove the "
        "log");
  if (network_.disowns_log()) {
    return AssumptionLog::note({Assumption::Kind::kDriver, "--test",
                                fmt::format("{}: --min-return is refused, since another policy drove the log; "
                                            "give --test with a log that this one drove",
                                            network_.policy.name)});
  }
  AssumptionLog::note(
      {Assumption::Kind::kDriver, "--action-columns",
       fmt::format("{}: --min-return takes the log's return to be this policy's, but the log has no actions to show "
                   "that; name them with --action-columns, or confirm it with --action-columns unlogged",
                   network_.policy.name),
       network_.vouches_for_log()});
}

std::vector<std::string> Pipeline::split_logs(bool is_frozen, ExtractRequest& fitting, CheckRequest& check) const {
  // Rules that are fitted where the accepted policy went say little of where a new one goes.
  const bool splits_test =
      !is_frozen && test_ && follows_other_driver_ && drove_checked_log() &&
      LogSurvey::of_episodes(*test_).episodes.size() >= LogSurvey::of_episodes(*log_).episodes.size();
  const Trace& log = splits_test ? *test_ : log_.value();
  std::vector<std::string> notes;
  if (follows_other_driver_)
    notes.push_back(fmt::format("The recorded action does not match the network's, since the accepted policy drove {}.",
                                log_->name()));
  if (log.has("z0"))
    notes.push_back(fmt::format("The responses are those of {}, not the log's.", network_.policy.name));
  fitting.states = literal_list(bound_.states);
  // Frozen rules have seen none of a new log's steps.
  if ((test_ && !splits_test) ||
      (is_frozen && !LogBehaviour::of(log, bound_.states).is_same_log(project_.accepted.value().log.value()))) {
    fitting.trace = driven(log, {});
    check.trace = driven(test_ ? *test_ : log, {});
    return notes;
  }
  const HeldOutSplit split(LogSurvey::of_episodes(log));
  const Trace marked(split.marked(log));
  fitting.trace = driven(marked, TracePart{kHeldOutColumn, 0});
  check.trace = driven(marked, TracePart{kHeldOutColumn, 1});
  notes.push_back(fmt::format("The rules are checked on {}, and fitted on the rest{}.", split.description(),
                              test_ ? "" : "; --test gives another log"));
  return notes;
}

}  // namespace lpcheck
