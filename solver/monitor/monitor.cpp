#include "solver/monitor/monitor.hpp"

#include <algorithm>
#include <cmath>

#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/predicates.hpp"
#include "solver/check/unused_responses.hpp"
#include "solver/monitor/monitor_pass.hpp"
#include "solver/programs/stored_modes.hpp"

namespace lpcheck {
namespace {

/// What counts as harm where no limit is given.
constexpr double kUsualReturnLoss = 0.1;

/// Whoever gave the commands did not break the robot, so they are in no list of causes.
void set_commands_aside(MonitorResult& result) {
  const std::vector<std::string>& states = result.detector.rules().states();
  const std::vector<bool> commands = find_commands(result.file.program, result.detector.reference());
  for (std::size_t s = 0; s < states.size(); ++s) {
    if (commands[s]) result.commands.push_back(states[s]);
  }
  std::erase_if(result.broken_bounds, [&](const BrokenBound& broken) {
    const StepScorer::CompiledBound& bound = result.detector.rules().compiled_bounds()[broken.bound];
    return bound.is_one_state && commands[bound.index];
  });
}

void blame_states(const std::vector<std::vector<double>>& changed, MonitorResult& result) {
  constexpr std::size_t kMostStates = 8;
  const std::vector<MovedState> moved = find_moved_states(result.file.program, result.detector.reference(), changed);
  for (const MovedState& move : std::span(moved).first(std::min(moved.size(), kMostStates))) {
    result.suspects.push_back(
        {Suspect::Kind::kState, result.detector.rules().states()[move.state], std::nullopt, move.share, move});
  }
}

void compare_modes(const std::vector<std::vector<double>>& changed, MonitorResult& result) {
  const Program& program = result.file.program;
  const std::size_t steps = changed.front().size();
  for (const StoredMode& mode : stored_modes(program)) {
    Predicates predicates(program.variables());
    const std::size_t root = predicates.add(mode.rule);
    const double share = share_of(predicates.evaluate(changed, steps)[root].count(), steps).value_or(0);
    result.modes.push_back({mode_name(result.modes.size()), print(mode.rule), share, mode.share});
  }
  std::ranges::stable_sort(result.modes, std::greater(),
                           [](const MovedMode& mode) { return std::abs(mode.share - mode.calibration_share); });
}

/// Why a log without an alarm still shows too little to pass.
std::optional<MonitorReason> lack_of_evidence(const MonitorResult& result) {
  if (!result.is_calibrated()) return MonitorReason::kNotCalibrated;
  if (!result.detector.reference()) {
    // Rules in conflict hold no state, so conflicts alone can fail a run, though they cannot pass one.
    if (!result.has_states) return MonitorReason::kNoStates;
    if (2 * result.bounded_steps < result.scan.steps) return MonitorReason::kRulesSayNothing;
  }
  if (result.fresh_steps < result.settings().least_steps()) return MonitorReason::kTooFewSteps;
  // A failed sensor may be what left the rows without a value.
  if (result.scan.dropped_share() >= result.settings().allowed_share) return MonitorReason::kTooManyDropped;
  // In both of these, a longer log might well have alarmed.
  if (!result.detector.reference() &&
      share_of(result.outside_steps.value_or(0), result.scan.steps) > result.settings().allowed_share)
    return MonitorReason::kOftenOutside;
  constexpr double kNearAlarm = 0.75;
  if (!result.has_changed() && (result.last_evidence >= kNearAlarm || result.ends_in_jump))
    return MonitorReason::kEndsNearAlarm;
  return std::nullopt;
}

MonitorReason reason_for_verdict(const MonitorResult& result) {
  if (result.first_frozen) return MonitorReason::kFrozen;
  const std::optional<Harm::Verdict> harm =
      result.gates_harm && result.harm ? std::optional(result.harm->verdict) : std::nullopt;
  if (harm == Harm::Verdict::kHarmed) return MonitorReason::kHarmed;
  if (!harm && result.has_changed()) return MonitorReason::kChanged;
  if (result.unused_responses) return MonitorReason::kProgramCutShort;
  if (const std::optional<MonitorReason> lack = lack_of_evidence(result)) return *lack;
  if (!harm) return MonitorReason::kUnchanged;
  return harm == Harm::Verdict::kUnharmed ? MonitorReason::kUnharmed : MonitorReason::kHarmUnknown;
}

}  // namespace

MonitorResult monitor_steps(const ProgramFile& file, const MonitoredSteps& steps, const MonitorSettings& request,
                            const MonitorSink& sink) {
  MonitorResult result{.file = file,
                       .detector = Detector(file.program, file.name, request.rate, request.blocks),
                       .trace_name = steps.trace.name(),
                       .gates_harm = request.max_return_loss.has_value(),
                       .blocks = request.blocks,
                       .event = request.event,
                       .horizon = request.horizon};
  const std::optional<Reference>& reference = result.detector.reference();
  const std::optional<HealthyReturn> healthy = reference ? reference->healthy_return : std::nullopt;
  if (request.max_return_loss && !healthy) {
    refuse(
        "{}: --max-return-loss needs a program that was calibrated with rewards; extract it from a log with a {} "
        "column",
        file.name, kRewardColumn);
  }
  // A reference has shown that the program has all the neurons that it was made with.
  if (const auto unused = UnusedResponses::of(file.program, steps.trace.columns());
      !reference && result.is_calibrated() && unused.any() && !unused.intended)
    result.unused_responses = unused.text();

  if (const std::optional<std::string> shortfall = result.detector.shortfall(); shortfall && result.is_calibrated())
    result.warnings.push_back(fmt::format("{}: {}", file.name, *shortfall));

  MonitorPass pass(request, steps, sink, result);
  pass.run(request.is_live);
  result.notes = result.scan.notes;
  if (result.scan.dropped_rows > 0)
    result.notes.push_back(fmt::format("Left out for a missing value: {}.", counted(result.scan.dropped_rows, "row")));
  if (healthy) {
    result.harm = judge_harm(*healthy, *pass.reward_model(), pass.episode_rewards(), pass.changed_steps().rewards(),
                             pass.reward_evidence(), request.max_return_loss.value_or(kUsualReturnLoss));
  }
  pass.suspects().conclude(result);
  result.reason = reason_for_verdict(result);
  set_commands_aside(result);
  const std::vector<std::vector<double>> changed = pass.changed_steps().states();
  const bool needs_cause = result.has_changed() || result.reason == MonitorReason::kHarmed;
  if (needs_cause && !result.first_frozen && !changed.empty()) {
    blame_states(changed, result);
    compare_modes(changed, result);
  }
  return result;
}

}  // namespace lpcheck
