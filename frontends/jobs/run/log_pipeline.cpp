// `run` on a robot's log, with no environment.
#include <algorithm>

#include "frontends/inputs/logs/held_out.hpp"
#include "frontends/inputs/logs/log_states.hpp"
#include "frontends/inputs/logs/policy_responses.hpp"
#include "frontends/jobs/declaration/time_budget.hpp"
#include "frontends/jobs/run/pipeline.hpp"
#include "grammar/printer.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

/// Names that `--state` takes as they are.
std::string literal_list(std::vector<std::string> names) {
  for (std::string& name : names) name = name.find(',') == std::string::npos ? name : '"' + name + '"';
  return join(names, ",");
}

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

class LogDriver {
 public:
  LogDriver(const NetworkRequest& network, const LogOptions& logs)
      : network_(network),
        logs_(logs),
        trace_(open_trace({logs.trace.files, {}, logs.trace.tables}, Program(), Passes::kSeveral).trace),
        inputs_(bind_to_log(network, trace_)) {
    if (logs.test.empty()) {
      hold_out();
    } else {
      require_other_files(logs.trace, logs.test_source());
      const Trace test = logs.test_source().files.open(Passes::kSeveral);
      fitting_ = driven(trace_, {});
      test_ = driven(test, {});
      compare_actions(test);
    }
  }

  [[nodiscard]] const BoundInputs& inputs() const { return inputs_; }
  [[nodiscard]] const TraceSource& fitting() const { return fitting_; }
  [[nodiscard]] const TraceSource& test() const { return test_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  void hold_out() {
    const HeldOutSplit split(LogSurvey::of_episodes(trace_));
    const Trace marked(split.marked(trace_));
    fitting_ = driven(marked, TracePart{kHeldOutColumn, 0});
    test_ = driven(marked, TracePart{kHeldOutColumn, 1});
    notes_.push_back(fmt::format("The rules are checked on {}, and fitted on the rest; --test gives another log.",
                                 split.description()));
    compare_actions(trace_);
  }

  [[nodiscard]] TraceSource driven(const Trace& trace, const std::optional<TracePart>& part) const {
    std::optional<std::string> where = logs_.trace.where;
    if (part) {
      const std::string in_part = fmt::format("{} {} {}", part->column, part->value > 0 ? ">=" : "<=", part->value);
      where = where ? fmt::format("({}) and {}", *where, in_part) : in_part;
    }
    return {logs_.trace.files.applied(), where, with_responses(trace, network_.policy, inputs_.map, part)};
  }

  /// A log's own actions are the only evidence that the states feed the network as they did on the robot.
  void compare_actions(const Trace& trace) {
    const PolicyFile& file = network_.policy;
    if (trace.has("z0")) notes_.push_back(fmt::format("The responses are those of {}, not the log's.", file.name));
    if (!trace.has("a0") || file.policy.graph.is_recurrent()) return;
    const Reproduction found = compare_with_trace(StateEvaluator(file.policy, inputs_.map), inputs_.binding,
                                                  inputs_.map.states, {}, Trace(trace.tables(), true));
    if (found.actions.mismatches.empty()) return;
    inputs_.binding.cautions.push_back(describe(found.actions.mismatches.front(), inputs_.binding));
  }

  const NetworkRequest& network_;
  const LogOptions& logs_;
  Trace trace_;
  BoundInputs inputs_;
  TraceSource fitting_;
  TraceSource test_;
  std::vector<std::string> notes_;
};

}  // namespace

PipelineResult run_on_log(const NetworkRequest& network, const LogOptions& logs, const PipelineRequest& request,
                          RunDirectory& directory) {
  const TimeBudget budget(request.check.solver.timeout);
  const LogDriver driver(network, logs);
  const BoundInputs& inputs = driver.inputs();
  ExtractResult fitted = extract({driver.fitting(), literal_list(inputs.map.states),
                                  join(numbered_names("z", inputs.binding.neurons), ","), request.extraction,
                                  budget.seconds_left(0.25), request.calibration});
  const ProgramFile program{printable(directory.path("program.lp")), fitted.extraction.program};
  directory.write_text("program.lp", print(program.program));

  CheckRequest check = request.check;
  check.trace = driver.test();
  check.solver.timeout = budget.seconds_left();
  ReportResult checked = report(program, check);
  checked.binding = inputs.binding;
  std::vector<std::string>& notes = checked.check.notes;
  notes.insert(notes.begin(), driver.notes().begin(), driver.notes().end());
  if (check.gates.has("min-return"))
    notes.emplace_back("The return is the log's own. It says nothing of a policy that did not drive that log.");
  write_results(checked, directory);
  return {std::move(fitted), std::move(checked)};
}

}  // namespace lpcheck
