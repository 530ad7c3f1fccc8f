#include "solver/network/claim_cases.hpp"

#include <algorithm>

#include "lib/bounds/interval_box.hpp"
#include "solver/network/network_search.hpp"

namespace lpcheck {
namespace {

/// Each case's share of the volume of them all. A state that all of them fix to one value is no dimension.
std::vector<Rational> case_shares(const StateBox& whole, const std::vector<Question>& cases) {
  std::vector<std::optional<StateBox>> boxes;
  for (const Question& part : cases) boxes.push_back(whole.narrowed_by(part.premise));
  std::vector<Rational> shares;
  for (const std::optional<StateBox>& box : boxes) shares.emplace_back(box ? 1 : 0);
  for (std::size_t s = 0; s < whole.names().size(); ++s) {
    if (std::ranges::all_of(boxes, [&](const auto& box) { return !box || box->is_fixed(s); })) continue;
    for (std::size_t c = 0; c < cases.size(); ++c) {
      if (boxes[c]) shares[c] = shares[c] * boxes[c]->exact().side(whole.names()[s]).length().value_or(0);
    }
  }
  Rational total;
  for (const Rational& share : shares) total = total + share;
  for (Rational& share : shares) share = total == 0 ? total : share / total;
  return shares;
}

std::optional<Enclosure> combined_volume(const std::vector<ClaimAnswer>& answers, const std::vector<Rational>& shares) {
  if (std::ranges::count(shares, 0) == std::ssize(shares)) return std::nullopt;
  Rational low;
  Rational high;
  for (std::size_t c = 0; c < answers.size(); ++c) {
    const Enclosure part = answers[c].violated_volume.value_or(Enclosure{0, 1});
    low = low + shares[c] * Rational::of_binary(part.low);
    high = high + shares[c] * Rational::of_binary(part.high);
  }
  return Enclosure{enclose(low).low, enclose(high).high};
}

/// The tally's steps that lie in one case, whose premise is a box.
ClaimTally within(ClaimTally tally, const Formula& premise, const NetworkProblem& problem) {
  const std::optional<StateBox> box = problem.box.narrowed_by(premise);
  if (!box) return {};
  const auto is_outside = [&](const TraceState& step) { return !is_inside(step.state, box->enclosure()); };
  for (std::vector<TraceState>* steps : {&tally.first_witnesses, &tally.witnesses.steps, &tally.premised.steps})
    std::erase_if(*steps, is_outside);
  tally.premised.seen = tally.premised.steps.size() * tally.premised.stride;
  return tally;
}

/// What is known where no case is refuted, and some are unknown.
void combine_open_cases(const std::vector<ClaimAnswer>& answers, const std::vector<Rational>& shares,
                        ClaimAnswer& whole) {
  for (const Stop stop : {Stop::kRealOnly, Stop::kExhausted, Stop::kTimeout}) {
    if (std::ranges::count(answers, stop, &ClaimAnswer::stop) > 0) whole.stop = stop;
  }
  PartialProof& partial = whole.partial.emplace();
  for (std::size_t c = 0; c < answers.size(); ++c) {
    const PartialProof part =
        answers[c].partial.value_or(PartialProof{answers[c].outcome == QueryOutcome::kUnknown ? 0.0 : 1.0});
    partial.proved_share += enclose(shares[c]).low * part.proved_share;
    std::ranges::copy(part.open_boxes, std::back_inserter(partial.open_boxes));
  }
}

}  // namespace

std::vector<Question> cases_of(const NetworkProblem& problem, const Question& claim) {
  constexpr std::size_t kMostCases = 256;
  const std::vector<std::string> named = variables(claim.premise);
  const auto is_state = [&](const std::string& name) { return std::ranges::count(problem.box.names(), name) > 0; };
  if (problem.assumed != constant(true) || !std::ranges::all_of(named, is_state) || Box::of(claim.premise))
    return {claim};
  const std::optional<std::vector<Box>> boxes = disjoint_boxes(claim.premise, Box());
  if (!boxes || boxes->empty() || boxes->size() > kMostCases) return {claim};
  std::vector<Question> cases;
  for (const Box& box : *boxes) cases.push_back({box.to_formula(named), claim.conclusion, claim.witnesses});
  return cases;
}

ClaimAnswer decide_by_cases(const NetworkProblem& problem, const Question& claim, const ClaimTally* recorded,
                            const ClaimGoal& goal, const Deadline& deadline) {
  // Only shares of the volume need the boxes to be disjoint, and making many so is slow.
  if (!goal.gap && has_many_boxes(flattened(claim.premise), problem.network))
    return decide_claim(problem, claim, recorded, goal, deadline);
  const std::vector<Question> cases = cases_of(problem, claim);
  if (cases.size() == 1) return decide_claim(problem, cases.front(), recorded, goal, deadline);

  // A hard case first gets only its share of the time, so that it cannot hide a counterexample in a later one.
  const double first_round_seconds = deadline.seconds_left() / static_cast<double>(cases.size());
  std::vector<ClaimAnswer> answers(cases.size());
  const auto with = [&](QueryOutcome outcome) { return std::ranges::find(answers, outcome, &ClaimAnswer::outcome); };
  for (const bool is_first_round : {true, false}) {
    for (std::size_t c = 0; c < cases.size() && (goal.gap || with(QueryOutcome::kRefuted) == answers.end()); ++c) {
      if (answers[c].outcome != QueryOutcome::kUnknown) continue;
      const auto open =
          std::ranges::count(std::span(answers).subspan(c), QueryOutcome::kUnknown, &ClaimAnswer::outcome);
      const Deadline own = deadline.share(1.0 / static_cast<double>(open));
      // The search starts again, so it gets further only with more time than it had.
      if (!is_first_round && own.seconds_left() <= first_round_seconds) continue;
      const ClaimTally in_case = recorded != nullptr ? within(*recorded, cases[c].premise, problem) : ClaimTally();
      answers[c] = decide_claim(problem, cases[c], recorded != nullptr ? &in_case : nullptr, goal, own);
    }
  }

  const std::vector<Rational> shares = case_shares(problem.box, cases);
  ClaimAnswer whole;
  if (const auto refuted = with(QueryOutcome::kRefuted); refuted != answers.end()) {
    whole = *refuted;
  } else if (with(QueryOutcome::kUnknown) != answers.end()) {
    combine_open_cases(answers, shares, whole);
  } else {
    whole.outcome = with(QueryOutcome::kProved) != answers.end() ? QueryOutcome::kProved : QueryOutcome::kVacuous;
  }
  if (goal.gap) whole.violated_volume = combined_volume(answers, shares);
  return whole;
}

}  // namespace lpcheck
