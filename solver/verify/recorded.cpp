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

/// With `computes`, the network is run on the log's states.
ScanSummary check_on_log(const BoundRequirements& bound, const Trace& log, const VerifiedPolicy* network, bool computes,
                         std::vector<RecordedRequirement>& found) {
  TallyRequest request{.states = bound.states};
  if (computes) {
    request.network = &bound.network.value();
    request.most_steps = network->history;
  } else {
    std::erase_if(request.states, [&](const std::string& name) { return !log.has(name); });
  }
  const auto is_output = [&](const std::string& name) { return std::ranges::count(bound.states, name) == 0; };
  std::vector<std::size_t> owners;
  for (std::size_t r = 0; r < bound.requirements.size(); ++r) {
    const BoundRequirement& requirement = bound.requirements[r];
    const std::vector<std::string> named = variables(requirement.claim.sought());
    const Formula domain = conjunction({bound.domain, requirement.box.to_formula(bound.states)});
    const bool is_of_another = network != nullptr && network->has_other_driver && std::ranges::any_of(named, is_output);
    if (log.has_all(named) && !is_of_another) {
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
    if (is_computed && is_better) own.evidence = std::move(tallies.claims[c]);
  }
  return std::move(tallies.scan);
}

}  // namespace

RecordedRequirements check_on_logs(const BoundRequirements& bound, std::span<const Trace> logs,
                                   const VerifiedPolicy* network) {
  RecordedRequirements found{.requirements = std::vector<RecordedRequirement>(bound.requirements.size())};
  for (const Trace& log : logs) {
    const ScanSummary scan = check_on_log(bound, log, network, network != nullptr, found.requirements);
    found.names.push_back(log.name());
    found.scan.steps += scan.steps;
    found.scan.dropped_rows += scan.dropped_rows;
    found.scan.notes.insert(found.scan.notes.end(), scan.notes.begin(), scan.notes.end());
    if (const std::optional<Trace> last = log.last_observations())
      check_on_log(bound, *last, network, false, found.requirements);
  }
  return found;
}

}  // namespace lpcheck
