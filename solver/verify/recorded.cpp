#include "solver/verify/recorded.hpp"

#include <algorithm>

#include "solver/network/network_question.hpp"

namespace lpcheck {
namespace {

void add_steps(std::optional<RecordedSteps>& all, const ClaimTally& tally, std::span<const std::string> states,
               bool is_by_network) {
  RecordedSteps& steps = all ? *all : all.emplace(RecordedSteps{is_by_network});
  steps.meeting += tally.meeting;
  steps.breaking += tally.sought;
  steps.breaking_outside += tally.sought_outside;
  for (const TraceState& step : tally.examples)
    steps.examples.push_back({step.exact_state(states), step.outputs, step.place});
}

/// A search sets out from the recorded states with no noise, and a proof around them takes all of it.
void add_noise_inputs(ClaimTally& evidence, std::size_t inputs) {
  for (std::vector<TraceState>* steps :
       {&evidence.first_witnesses, &evidence.witnesses.steps, &evidence.premised.steps}) {
    for (TraceState& step : *steps) step.state.resize(inputs);
  }
  evidence.spreads.resize(inputs, kLargestValue);
}

/// For the requirements with these twins, or with none. With `computes`, the network is run on the log's states.
ScanSummary check_on_log(const BoundRequirements& bound, const TwinNetwork* twins, const Trace& log,
                         const VerifiedPolicy* network, bool computes, std::vector<RecordedRequirement>& found) {
  TallyRequest request{.states = bound.states};
  if (computes) {
    request.network = twins != nullptr ? &twins->at_rest : &bound.network.value();
    request.most_steps = network->history;
  } else {
    std::erase_if(request.states, [&](const std::string& name) { return !log.has(name); });
  }
  const auto is_output = [&](const std::string& name) { return std::ranges::count(bound.states, name) == 0; };
  std::vector<std::size_t> owners;
  for (std::size_t r = 0; r < bound.requirements.size(); ++r) {
    const BoundRequirement& requirement = bound.requirements[r];
    if (requirement.twins.get() != twins) continue;
    const std::vector<std::string> named = variables(requirement.claim.sought());
    const Formula domain = conjunction({bound.domain_of(requirement), requirement.box.to_formula(bound.states)});
    const bool is_of_another = network != nullptr && network->has_other_driver && std::ranges::any_of(named, is_output);
    if (log.has_all(named) && !is_of_another && twins == nullptr) {
      request.claims.push_back({requirement.claim.premise, requirement.claim.sought(),
                                log.has_all(variables(domain)) ? domain : constant(true)});
    }
    if (computes)
      request.claims.push_back(
          {requirement.claim.premise, requirement.claim.sought(), domain, TalliedClaim::Values::kComputed});
    owners.resize(request.claims.size(), r);
  }
  if (request.claims.empty()) return {};

  Tallies tallies = tally_claims(log, request);
  for (std::size_t c = 0; c < owners.size(); ++c) {
    RecordedRequirement& own = found[owners[c]];
    const bool is_computed = request.claims[c].values == TalliedClaim::Values::kComputed;
    add_steps(is_computed ? own.by_network : own.as_recorded, tallies.claims[c], request.states, is_computed);
    const bool is_better =
        !own.evidence || (own.evidence->first_witnesses.empty() && !tallies.claims[c].first_witnesses.empty());
    if (!is_computed || !is_better) continue;
    own.evidence = std::move(tallies.claims[c]);
    if (twins != nullptr) add_noise_inputs(*own.evidence, twins->inputs.size());
  }
  return std::move(tallies.scan);
}

}  // namespace

RecordedRequirements check_on_logs(const BoundRequirements& bound, std::span<const Trace> logs,
                                   const VerifiedPolicy* network) {
  RecordedRequirements found{.requirements = std::vector<RecordedRequirement>(bound.requirements.size())};
  std::vector<const TwinNetwork*> groups;
  for (const BoundRequirement& requirement : bound.requirements) {
    if (std::ranges::count(groups, requirement.twins.get()) == 0) groups.push_back(requirement.twins.get());
  }
  for (const Trace& log : logs) {
    ScanSummary scan;
    for (const TwinNetwork* twins : groups)
      scan = check_on_log(bound, twins, log, network, network != nullptr, found.requirements);
    found.names.push_back(log.name());
    found.scan.steps += scan.steps;
    found.scan.dropped_rows += scan.dropped_rows;
    found.scan.notes.insert(found.scan.notes.end(), scan.notes.begin(), scan.notes.end());
    if (const std::optional<Trace> last = log.last_observations())
      check_on_log(bound, nullptr, *last, network, false, found.requirements);
  }
  return found;
}

}  // namespace lpcheck
