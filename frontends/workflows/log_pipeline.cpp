// `run` on a robot's log, with no environment.
#include <algorithm>

#include "frontends/inputs/logs/held_out.hpp"
#include "frontends/inputs/logs/log_evidence.hpp"
#include "frontends/inputs/logs/policy_responses.hpp"
#include "frontends/workflows/pipeline.hpp"
#include "lib/support/error.hpp"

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

LogPipeline::LogPipeline(const NetworkRequest& network, const TraceSource& trace, const TraceSource& test,
                         const ProgramFile* specification)
    : network_(network), source_(trace) {
  const Trace log = open_trace({trace.files, {}, trace.tables}, Program(), Passes::kSeveral).trace;
  BindingContext context{specification, &log, BindingContext::Comparison::kEveryStep};
  bound_ = bind_policy(network, context);
  log.require(bound_.states);
  on_test_ = bound_.reproduction;
  if (log.has("z0"))
    notes_.push_back(fmt::format("The responses are those of {}, not the log's.", network.policy.name));
  if (!test.given()) {
    const HeldOutSplit split(LogSurvey::of_episodes(log));
    const Trace marked(split.marked(log));
    fitting_ = driven(marked, TracePart{kHeldOutColumn, 0});
    test_ = driven(marked, TracePart{kHeldOutColumn, 1});
    notes_.push_back(fmt::format("The rules are checked on {}, and fitted on the rest; --test gives another log.",
                                 split.description()));
    return;
  }
  require_other_files(trace, test);
  const Trace other = test.files.open(Passes::kSeveral);
  other.require(bound_.states);
  fitting_ = driven(log, {});
  test_ = driven(other, {});
  BoundInputs again = bound_;
  again.reproduction.reset();
  context.log = &other;
  compare_with_log(again, network, context);
  on_test_ = again.reproduction;
}

TraceSource LogPipeline::driven(const Trace& trace, const std::optional<TracePart>& part) const {
  return {.files = source_.files.applied(),
          .where = source_.where,
          .tables = with_responses(trace, bound_, part),
          .part = part};
}

/// Rules that hold of any network can pass on a log that this one did not drive, and so can that log's return.
void LogPipeline::require_driver(CheckRequest& check) const {
  const bool gates_return = check.gates.has("min-return");
  const std::optional<Reproduction>& first = is_mismatched(bound_.reproduction) ? bound_.reproduction : on_test_;
  if (is_mismatched(first)) {
    std::erase_if(check.gates, [](const auto& gate) { return gate.first->name == "min-return"; });
    check.findings.push_back(
        {kMismatchFinding.name,
         describe(*first, bound_.binding) +
             (gates_return ? ". --min-return is refused, since that log's return is not this policy's" : "")});
    return;
  }
  if (!gates_return || (on_test_ && on_test_->matches() && (on_test_->actions_vary || on_test_->responses_vary)))
    return;
  if (network_.disowns_log())
    refuse(
        "--min-return would gate the return of another policy, since --action-columns none says that one drove the "
        "log");
  AssumptionLog::note(
      {Assumption::Kind::kDriver, "--action-columns",
       fmt::format("{}: --min-return takes the log's return to be this policy's, but the log has no actions to show "
                   "that; name them with --action-columns, or confirm it with --action-columns unlogged",
                   network_.policy.name),
       network_.vouches_for_log()});
}

PipelineResult LogPipeline::run(const PipelineRequest& request, const std::string& name) const {
  CheckRequest check = request.check;
  check.trace = test_;
  require_driver(check);
  PipelineResult found = fit_and_check({.trace = fitting_,
                                        .states = literal_list(bound_.states),
                                        .neurons = join(numbered_names("z", bound_.binding.neurons), ","),
                                        .options = request.extraction,
                                        .calibration = request.calibration},
                                       name, check);
  found.is_from_log = true;
  found.report.binding = bound_.binding;
  std::vector<std::string>& notes = found.report.check.notes;
  notes.insert(notes.begin(), notes_.begin(), notes_.end());
  return found;
}

}  // namespace lpcheck
