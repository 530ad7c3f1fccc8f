#include "frontends/workflows/monitor.hpp"

#include <algorithm>

#include "frontends/binding/logs/log_evidence.hpp"
#include "frontends/binding/logs/policy_responses.hpp"
#include "frontends/formats/export/c_monitor.hpp"
#include "frontends/io/output_file.hpp"
#include "lib/interpret/interpreter.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"
#include "solver/check/unused_responses.hpp"
#include "solver/monitor/conflicting_pairs.hpp"

namespace lpcheck {
namespace {

/// The steps to score, and the policy at their states.
struct MonitoredLog {
  MonitoredLog(const ProgramFile& file, const MonitorRequest& request)
      : passes(request.is_live ? Passes::kLive : Passes::kOne),
        log(open_trace({request.trace.files, {}, request.trace.tables}, file.program, passes).trace),
        context{&file, &log, BindingContext::Comparison::kByCaller} {
    const std::vector<std::string> neurons = file.program.neuron_names();
    has_responses =
        !request.network || std::ranges::any_of(neurons, [&](const std::string& name) { return log.has(name); });
    TraceSource source{request.trace.files.applied(), request.trace.where, log.tables()};
    if (request.network) bind(file, *request.network);
    if (!has_responses) {
      if (neurons != numbered_names("z", policy->binding.neurons)) {
        refuse(
            "{} has the neurons {}, but layer {} of {} has {}; name the layer that it was extracted from with --layer",
            file.name, abridge(neurons, 4), quote(policy->binding.layer), policy->binding.policy,
            policy->binding.neurons);
      }
      source.tables = with_responses(log, *policy);
    }
    steps = open_trace(source, file.program, passes).trace;
  }

  void bind(const ProgramFile& file, const NetworkRequest& network) {
    const Policy& own = network.policy.policy;
    if (has_responses && (sees_images(own) || own.graph.is_recurrent())) {
      notes.push_back(fmt::format("{} {}, so single steps cannot be replayed and no sensor is named.",
                                  network.policy.name, sees_images(own) ? "sees images" : "is recurrent"));
      if (sees_images(own) || !log.has_all(file.program.variables())) return;
    }
    policy = bind_policy(network, context);
    notes.insert(notes.end(), policy->notes.begin(), policy->notes.end());
  }

  Passes passes;
  Trace log;
  BindingContext context;
  /// A log of states alone gets the policy's.
  bool has_responses = true;
  std::optional<BoundInputs> policy;
  std::optional<Trace> steps;
  std::vector<std::string> notes;
};

}  // namespace

MonitorResult monitor(const ProgramFile& file, const MonitorRequest& request, const MonitorSink& sink) {
  if (request.horizon == 0) refuse("--horizon must be at least 1");
  if (request.blocks == 0U) refuse("--blocks must be at least 1");
  if (request.max_return_loss && !(*request.max_return_loss >= 0))
    refuse("--max-return-loss is a share of the return, such as 0.05, not {}", *request.max_return_loss);
  require_interpreter(file.program, file.name);
  MonitoredLog opened(file, request);
  const Trace& trace = opened.steps.value();
  // Responses that the policy has just given need no replay through it.
  MonitoredSteps steps{trace, opened.has_responses && opened.policy ? &*opened.policy : nullptr};
  std::optional<LogEvidence> evidence;
  const bool skips_steps = request.trace.where || request.trace.files.drop_missing;
  if (opened.policy && !(opened.policy->is_recurrent() && skips_steps)) {
    steps.companion = [&](std::vector<std::string>& columns) {
      return std::bind_front(&LogEvidence::visit,
                             &evidence.emplace(*opened.policy, *request.network, opened.context, false, columns));
    };
  }
  if (opened.policy && !steps.companion && !opened.has_responses && !request.network->disowns_log() &&
      std::ranges::any_of(opened.log.columns(), is_action_column)) {
    AssumptionLog::note({Assumption::Kind::kDriver, "--action-columns",
                         fmt::format("{}: a recurrent policy cannot be compared with the actions of only some steps; "
                                     "confirm that it drove the log with --action-columns unlogged",
                                     trace.name()),
                         request.network->vouches_for_log()});
  }
  MonitorResult result = monitor_steps(file, steps, request, sink);
  if (evidence) evidence->conclude();
  result.notes.insert(result.notes.end(), opened.notes.begin(), opened.notes.end());
  if (!opened.has_responses)
    result.notes.emplace_back(
        "The log has no responses, so they are the policy's, and no sensor or neuron can be named.");
  if (request.trace.where)
    result.notes.emplace_back("The limits are for steps like those of the calibration; --where may pick others.");
  if (request.network) result.binding = opened.policy ? opened.policy->binding : request.network->policy.binding;
  if (result.unexplained_replay && !request.network->disowns_log()) {
    AssumptionLog::note(
        {Assumption::Kind::kDriver, "--action-columns",
         fmt::format("{}: {}. Check the weights, --layer, --state and any normaliser; if another policy "
                     "drove the log, give --action-columns none",
                     trace.name(), *result.unexplained_replay)});
  }
  return result;
}

Detector write_monitor(const ProgramFile& file, const AlarmRate& rate, const std::string& path) {
  // The table of pairs grows with the square of the rules.
  constexpr std::size_t kMostRulesWithPairs = 1024;
  require_interpreter(file.program, file.name);
  if (const UnusedResponses unused = UnusedResponses::of(file.program, {}); unused.any())
    refuse("{}: {}; is its file cut short?", file.name, unused.text());
  Detector detector(file.program, file.name, rate);
  const bool has_pairs = !detector.reference() && detector.rules().rules().size() <= kMostRulesWithPairs;
  write_file(path, c_monitor(file.program, detector, has_pairs ? earlier_conflicts(file) : std::vector<Bits>()));
  return detector;
}

}  // namespace lpcheck
