#include "frontends/workflows/report.hpp"

#include "frontends/binding/environment.hpp"
#include "frontends/binding/recording.hpp"
#include "lib/effects/action_effects.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

void add_gallery(const NetworkRequest& network, std::uint64_t seed, ReportResult& result) {
  if (network.box || network.mapping.states || network.mapping.observation)
    refuse("{} sees through a camera, so --state, --observation and --box do not apply", network.policy.name);
  const Task task = open_environment({}, &network);
  result.binding = bind_to_task(network.policy, task);
  result.gallery = typical_frames(result.check.file, network.policy, task, seed);
}

/// At zero, a neuron that never varies would seem to matter.
ActionEffects effects_at_mean(const BoundInputs& bound, const Trace& trace) {
  return action_effects(bound, trace, {.at_mean = true});
}

/// The states that a simulator records need not be all that its policy observes.
std::optional<ActionEffects> effects_if_fed(const NetworkRequest& network, const Trace& trace) try {
  const BoundInputs bound = bind_policy(network, {.log = &trace});
  if (bound.reproduction && !bound.reproduction->matches()) return std::nullopt;
  return effects_at_mean(bound, trace);
} catch (const InputError&) {
  return std::nullopt;
}

/// Gives the effect of each neuron, and adds the binding and what can be proved.
ActionEffects add_network(Analysis& analysis, const NetworkRequest& network, const Trace& trace,
                          const std::optional<Deadline>& deadline, ReportResult& result) {
  const bool is_recurrent = network.policy.policy.graph.is_recurrent();
  if (network.box && is_recurrent) {
    refuse(
        "{} is recurrent, so a state alone gives no responses to draw over --box; lpcheck certify proves its "
        "conflicts there",
        network.policy.name);
  }
  // Calibrated rules hardly conflict, so a picture of where they do would be empty.
  if (!network.box && (is_recurrent || result.portrait.is_calibrated)) {
    const BoundInputs bound = bind_policy(network, {&analysis.file(), &trace});
    result.binding = bound.binding;
    return effects_at_mean(bound, trace);
  }
  constexpr double kPictureSeconds = 10;
  const auto time_left = [&] { return Deadline(deadline ? deadline->seconds_left() : kPictureSeconds); };
  NetworkProblemBuilder builder(analysis.file(), network, &trace, NetworkProblemBuilder::Names::kOfProgram,
                                time_left());
  ActionEffects effects = effects_at_mean(builder.bound(), trace);
  const auto [problem, scope] = std::move(builder).over_box({});
  // The proof comes last, since it takes whatever time is left.
  result.proved = {prove_conflict_regions(analysis.judge(), problem, kDefaultGap, time_left()), scope};
  result.binding = scope.binding;
  return effects;
}

}  // namespace

ReportResult report(const ProgramFile& file, const CheckRequest& request, const std::optional<NetworkRequest>& network,
                    const NetworkRequest* ranked_by) {
  const std::optional<Deadline> deadline(request.solver.timeout);
  require_interpreter(file.program, file.name);
  const std::optional<FilteredTrace> opened = open_checked_trace(file.program, request, true);
  Analysis analysis(file, request.solver);
  ReportResult result{check(analysis, opened, request, true)};
  if (!opened || !result.check.measurement) refuse("a report needs --trace");
  const Trace& trace = opened->trace;
  const Score& score = result.check.measurement->score;
  std::vector<std::vector<RuleRef>> commonest;
  for (const Conflict& conflict : result.check.measurement->commonest) commonest.push_back(conflict.rules);
  result.portrait = draw_portrait(file.program, trace, score, analysis.judge(), std::move(commonest));

  // The network is only drawn, and no verdict rests on it.
  const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
  std::optional<ActionEffects> effects;
  if (network && sees_images(network->policy.policy)) {
    add_gallery(*network, request.seed, result);
  } else if (network) {
    require_neurons_to_silence(network->policy);
    require_every_step(network->policy, request.trace);
    effects = add_network(analysis, *network, trace, deadline, result);
  } else if (ranked_by != nullptr) {
    effects = effects_if_fed(*ranked_by, trace);
  }
  result.ranking = rank_neurons(file, score, result.portrait, effects);
  return result;
}

}  // namespace lpcheck
