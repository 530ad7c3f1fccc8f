#include "frontends/workflows/acceptance_gate.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "frontends/binding/environment.hpp"
#include "frontends/binding/policy_pair.hpp"
#include "lib/comparison/altered_copies.hpp"
#include "lib/learning/step_source.hpp"
#include "lib/model/runner.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Evenly spaced steps or, for a recurrent policy, the first ones.
Steps sample_of(const Trace& log, const BoundInputs& policy) {
  constexpr std::size_t kMostSteps = 2000;
  std::vector<std::string> notes;
  const Steps all =
      states_of(log, policy.states, notes, policy.is_recurrent() ? Thinning::kKeepFirst : Thinning::kEven);
  Steps sample = policy.is_recurrent() ? Steps() : all.thinned_to(kMostSteps);
  for (std::size_t row = 0; policy.is_recurrent() && row < std::min(all.size(), kMostSteps); ++row)
    sample.append_step(all, row);
  sample.observations =
      evaluate_slots(policy.observer, slots_of_node(policy.observer, policy.observation), sample.states);
  return sample;
}

}  // namespace

SimulatedReturns simulated_returns(const Policy& policy, const Task& task, std::uint64_t seed) {
  constexpr std::size_t kEpisodes = 16;
  return {std::filesystem::path(task.name).filename(), seed, run_episodes(task, policy, {kEpisodes, seed}).returns};
}

bool has_same_weights(const Policy& a, const Policy& b) {
  const auto parts = [](const GraphNode& node) {
    return std::tie(node.op, node.width, node.operands, node.indices, node.weights);
  };
  const auto place = [](const std::vector<Slot>& neuron) { return std::pair(neuron.back().node, neuron.back().index); };
  return a.states == b.states && a.action == b.action && a.graph.next_memory() == b.graph.next_memory() &&
         std::ranges::equal(a.graph.weights(), b.graph.weights()) &&
         std::ranges::equal(a.graph.nodes(), b.graph.nodes(), {}, parts, parts) &&
         std::ranges::equal(a.layer().neurons, b.layer().neurons, {}, place, place);
}

NetworkRequest pinned(NetworkRequest network, const BoundInputs& bound) {
  network.mapping = {};
  if (!network.policy.rules && bound.observation == Graph::kInputNode)
    network.mapping.states = literal_list(bound.states);
  if (!network.policy.rules && bound.observation != Graph::kInputNode) network.mapping.observation = bound.text;
  network.box.reset();
  return network;
}

AcceptanceGate::AcceptanceGate(const AcceptedPolicy& accepted, const Trace* log, const Task* simulator,
                               std::uint64_t seed, double tolerance)
    : accepted_(accepted), log_(log), simulator_(simulator), tolerance_(tolerance) {
  constexpr std::size_t kSampledEpisodes = 10;
  const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
  const PolicyFile& file = accepted.network.policy;
  if (simulator != nullptr) {
    std::ignore = bind_to_task(file, *simulator);
    trial_.emplace(*simulator, file.policy, seed, tolerance);
  }
  if (log == nullptr) {
    sample_ = run_episodes(*simulator, file.policy, {simulator->camera ? 1 : kSampledEpisodes, seed});
    if (!simulator->camera)
      sample_trace_ = Trace(episodes_.emplace("the accepted policy's episodes", *simulator, sample_).source.tables);
    return;
  }
  const BoundInputs bound = bind_policy(accepted.network);
  sample_ = sample_of(*log, bound);
  sample_trace_ = Trace({as_table(log->name(), bound.states, sample_)});
}

bool AcceptanceGate::is_fed_alike(const NetworkRequest& network) const {
  const StateMapping& fed = accepted_.network.mapping;
  if (log_ == nullptr) return !contradicts_environment(network, *simulator_);
  return network.mapping.states == fed.states && network.mapping.observation == fed.observation;
}

bool AcceptanceGate::has_environment_changed() const {
  const SimulatedReturns& before = accepted_.simulated.value();
  const SimulatedReturns now = simulated_returns(accepted_.network.policy.policy, *simulator_, before.seed);
  return before.returns.size() == now.returns.size() &&
         compare_returns(before.returns, now.returns, true, tolerance_).status == Status::kFail;
}

bool AcceptanceGate::passes_idle_copy() {
  const TrialResult idle = trial_.value().compare(zeroed_copy(accepted_.network.policy.policy));
  return idle.status != Status::kFail && idle.returns;
}

Acceptance AcceptanceGate::judge(const NetworkRequest& network, const Trace* test, const LogBehaviour* driven) {
  using enum Acceptance::Doubt;
  const bool is_familiar = simulator_ != nullptr && accepted_.simulated &&
                           accepted_.simulated->environment == std::filesystem::path(simulator_->name).filename();
  if (simulator_ != nullptr) require_same_inputs(accepted_.network.policy, network.policy);
  // The reference would be no better than a broken policy, and its own weights would drive a broken robot.
  if (is_familiar && has_environment_changed()) return {.doubt = kEnvironmentChanged};
  const bool is_alike = is_fed_alike(network);
  if (is_alike && has_same_weights(network.policy.policy, accepted_.network.policy.policy))
    return {Status::kPass, Acceptance::Evidence::kActions, ActionGap()};
  if (log_ == nullptr && !is_alike) return {.doubt = kFedOtherwise};

  const bool may_simulate =
      simulator_ != nullptr && is_alike && (log_ == nullptr || !contradicts_environment(network, *simulator_));
  const std::array states{log_ != nullptr ? log_ : sample_trace_ ? &*sample_trace_ : nullptr, test};
  Acceptance found = judge_on(network, states, may_simulate, driven);
  if (found.simulated && found.status == Status::kPass && !is_familiar && passes_idle_copy())
    std::tie(found.status, found.doubt) = std::pair(Status::kUndecided, kNoBetterThanIdle);
  if (found.evidence != Acceptance::Evidence::kNone) return found;
  found.doubt = driven != nullptr ? kOtherDriver : is_alike && simulator_ == nullptr ? kNone : kFedOtherwise;
  return found;
}

void AcceptanceGate::compare_actions(NetworkRequest network, const Trace& states, Acceptance& found) const {
  const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
  std::array<NetworkRequest, 2> both{accepted_.network, std::move(network)};
  for (NetworkRequest& each : both) {
    each.action_columns = "none";
    if (episodes_) episodes_->feed(each);
  }
  try {
    PolicyPair pair = pair_policies(
        std::move(both), log_ == nullptr && simulator_->is_bundled ? &find_task(simulator_->name) : nullptr, &states);
    const PolicyDiff diff = compare_policies(pair, &states, std::nullopt, {}, Deadline(0));
    found.is_choice = diff.discrete;
    found.gap = ActionGap::of(diff.recorded.value(), diff.discrete);
    if (!found.gap->is_close) found.regions = diff.regions;
  } catch (const InputError& error) {
    // Other actions, or ones that are not finite, leave the other evidence to speak.
    found.incomparable = error.what();
  }
}

Acceptance AcceptanceGate::judge_on(const NetworkRequest& network, std::span<const Trace* const> states,
                                    bool may_simulate, const LogBehaviour* driven) {
  using enum Acceptance::Evidence;
  Acceptance found;
  for (const Trace* each : states) {
    if (each == nullptr) continue;
    Acceptance there;
    compare_actions(network, *each, there);
    const bool is_close = there.gap && there.gap->is_close;
    if (!is_close || !found.gap) found = std::move(there);
    if (!is_close) break;
  }
  if (found.gap && found.gap->is_close) {
    std::tie(found.status, found.evidence) = std::pair(Status::kPass, kActions);
  } else if (trial_ && may_simulate) {
    std::tie(found.status, found.evidence) =
        std::pair(found.simulated.emplace(trial_->compare(network.policy.policy)).status, kSimulation);
  } else if (driven != nullptr && accepted_.log && accepted_.drove_log) {
    std::tie(found.status, found.evidence) =
        std::pair(found.logged.emplace(compare_behaviour(*accepted_.log, *driven, tolerance_)).status, kLog);
  }
  return found;
}

std::vector<SelfTestResult> AcceptanceGate::test_itself() {
  std::vector<SelfTestResult> results;
  NetworkRequest network = accepted_.network;
  for (AlteredCopy& copy :
       altered_copies(accepted_.network.policy.policy, network.policy.rules ? sample_.states : sample_.observations)) {
    network.policy.policy = std::move(copy.policy);
    const bool is_unchanged = copy.harm == AlteredCopy::Harm::kNone &&
                              has_same_weights(network.policy.policy, accepted_.network.policy.policy);
    const std::array<const Trace*, 1> states{sample_trace_ ? &*sample_trace_ : nullptr};
    const Acceptance found = is_unchanged ? Acceptance{Status::kPass, Acceptance::Evidence::kActions, ActionGap()}
                                          : judge_on(network, states, true, nullptr);
    // Scores are no actions: with one of two at zero, the choices are often the same.
    if (found.is_choice && copy.name == "one dead action") continue;
    // What earns as much in the simulator is not broken, whatever was done to it.
    const bool is_borne = copy.harm == AlteredCopy::Harm::kLikely && found.simulated && found.status == Status::kPass;
    results.push_back({copy.name, copy.harm == AlteredCopy::Harm::kNone || is_borne, found});
  }
  return results;
}

}  // namespace lpcheck
