#include "frontends/jobs/report/report.hpp"

#include "frontends/inputs/recording.hpp"
#include "frontends/jobs/ablate/replay.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

void add_gallery(const NetworkRequest& network, std::uint64_t seed, ReportResult& result) {
  if (network.box || network.mapping.states || network.mapping.observation)
    refuse("{} sees through a camera, so --state, --observation and --box do not apply", network.policy.name);
  const Task task = task_for(network.policy, std::nullopt);
  result.binding = bind_to_task(network.policy, task);
  result.gallery = typical_frames(result.check.file, network.policy, task, seed);
}

/// A proof may take the order of the states from `--box`, and the effects must be about the same network.
BoundInputs inputs_as_in(const Scope& scope, const NetworkRequest& network, const Program& program,
                         const Trace& trace) {
  const Policy& policy = network.policy.policy;
  if (network.mapping.observation || known_task(policy) != nullptr) return bind_to_trace(network, program, trace);
  std::vector<std::string> states = scope.states;
  states.resize(policy.graph.inputs());
  return bind_inputs(network.policy, states, network.mapping);
}

/// Gives the effect of each neuron, and adds the binding and what can be proved.
ActionEffects add_network(Analysis& analysis, const NetworkRequest& network, const Trace& trace,
                          const std::optional<Deadline>& deadline, ReportResult& result) {
  // At zero, a neuron that never varies would seem to matter.
  const EffectRequest at_mean{.at_mean = true};
  const Program& program = analysis.program();
  // Nothing can be proved of a recurrent policy, and calibrated rules are not judged by their conflicts.
  if (!network.box && (network.policy.policy.graph.is_recurrent() || result.portrait.is_calibrated)) {
    ActionEffects effects = action_effects(network.policy, bind_to_trace(network, program, trace), trace, at_mean);
    result.binding = effects.binding;
    return effects;
  }
  constexpr double kPictureSeconds = 10;
  const auto time_left = [&] { return Deadline(deadline ? deadline->seconds_left() : kPictureSeconds); };
  const auto [problem, scope] =
      NetworkProblemBuilder(analysis.file(), network, NetworkProblemBuilder::Names::kOfProgram, time_left())
          .over_box({}, &trace);
  ActionEffects effects = action_effects(network.policy, inputs_as_in(scope, network, program, trace), trace, at_mean);
  // The proof comes last, since it takes whatever time is left.
  result.proved = {prove_conflict_regions(analysis.judge(), problem, kDefaultGap, time_left()), scope};
  result.binding = scope.binding;
  return effects;
}

}  // namespace

ReportResult report(const ProgramFile& file, const CheckRequest& request,
                    const std::optional<NetworkRequest>& network) {
  const std::optional<Deadline> deadline(request.solver.timeout);
  require_interpreter(file.program, file.name);
  const std::optional<FilteredTrace> opened = open_checked_trace(file.program, request, true);
  Analysis analysis(file, request.solver);
  ReportResult result{check(analysis, opened, request, true)};
  if (!opened || !result.check.measurement) refuse("a report needs --trace");
  const Trace& trace = opened->trace;
  const Score& score = result.check.measurement->score;
  result.portrait = draw_portrait(file.program, trace, score, analysis.judge());

  std::optional<ActionEffects> effects;
  if (network && sees_images(network->policy.policy)) {
    add_gallery(*network, request.seed, result);
  } else if (network) {
    require_replayable(network->policy, request.trace);
    effects = add_network(analysis, *network, trace, deadline, result);
  }
  result.ranking = rank_neurons(file, score, result.portrait, effects);
  return result;
}

}  // namespace lpcheck
