#include "solver/programs/matches.hpp"

#include <algorithm>

#include "lib/model/claim_tally.hpp"

namespace lpcheck {

Matches count_matches(const Trace& trace, const Question& question, const Formula& domain,
                      const std::vector<std::string>& neurons, std::vector<std::string> states, const RowSink& rows) {
  Matches matches{trace.name()};
  TallyRequest request{.claims = {{question.premise, question.conclusion ? question.sought() : constant(false),
                                   trace.has_all(variables(domain)) ? domain : constant(true)}}};
  for (const std::string& name : neurons) {
    if (!trace.has(name) || std::ranges::count(request.scan.columns, name) > 0) continue;
    request.scan.columns.push_back(name);
    matches.responses.emplace_back(name, std::nullopt);
  }
  // A gap in a state that the question does not name would otherwise cost its row.
  const std::vector<std::string> named = variables(question.sought());
  std::erase_if(states, [&](const std::string& name) {
    return !trace.has(name) || std::ranges::count(request.scan.columns, name) > 0 ||
           (trace.drops_missing() && std::ranges::count(named, name) == 0);
  });
  StepSummariser summariser(states, request.scan.columns.size());
  std::ranges::copy(states, std::back_inserter(request.scan.columns));
  if (rows) {
    rows(trace.columns());
    request.scan.texts = trace.all_positions();
  }
  request.visit = [&](const Batch& batch, const Bits& matching) {
    summariser.add(batch, matching);
    matching.for_each([&](std::size_t row) {
      for (std::size_t n = 0; n < matches.responses.size(); ++n) {
        const double response = batch.columns[n][row];
        std::optional<Range>& range = matches.responses[n].second;
        range =
            range ? Range{std::min(range->low, response), std::max(range->high, response)} : Range{response, response};
      }
      if (rows) rows(batch.texts[row]);
    });
  };

  const auto [tallies, scan] = tally_claims(trace, std::move(request));
  const ClaimTally& tally = tallies.front();
  matches.summary = summariser.finish();
  matches.steps = scan.steps;
  matches.dropped_rows = scan.dropped_rows;
  matches.matching = tally.meeting;
  matches.violating = tally.sought;
  matches.out_of_domain = tally.meeting_outside;
  if (!tally.examples.empty()) matches.first_violation = tally.examples.front().place;
  matches.all_episodes = scan.episodes.size();
  for (const auto& [episode, steps] : tally.by_episode) {
    matches.episodes.emplace_back(scan.episodes[episode].label, steps.first);
    if (steps.second > 0) matches.violating_episodes.emplace_back(scan.episodes[episode].label, steps.second);
  }
  return matches;
}

}  // namespace lpcheck
