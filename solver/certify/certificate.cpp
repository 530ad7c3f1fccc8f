#include "solver/certify/certificate.hpp"

#include <algorithm>

#include "lib/support/error.hpp"
#include "solver/certify/certifier.hpp"
#include "solver/decide/decide.hpp"

namespace lpcheck {
namespace {

// Each step's share of the time that is left. The last gets what the others do not use.
constexpr double kTimeForFindings = 0.2;
constexpr double kTimeForEasyClashes = 0.2;
constexpr double kTimeForBracket = 0.6;
/// The searches use up the deadline, and the domain was shown to have a state before them.
constexpr double kSecondsForAState = 10;

std::optional<bool> is_at_most(Enclosure share, double limit) {
  const Rational most = Rational::of_decimal(limit);
  if (Rational::of_binary(share.high) <= most) return true;
  return Rational::of_binary(share.low) > most ? std::optional(false) : std::nullopt;
}

bool is_within_gap(Enclosure share, const CertificateGoal& goal) { return !goal.gap || share.width() <= *goal.gap; }

/// The witnesses of a wide layer over many states take a second to print.
Deadline leaving_time_to_write(const Deadline& deadline, std::size_t numbers) {
  constexpr double kSecondsForANumber = 5e-6;
  const double seconds = deadline.seconds_left();
  return Deadline(std::max(seconds - static_cast<double>(numbers) * kSecondsForANumber, seconds / 2));
}

}  // namespace

Certificate Certifier::run(Deadline deadline) && {
  list_clashes();
  result_.uncovered.resize(program().neurons.size());
  begin(deadline);
  deadline = leaving_time_to_write(
      deadline, std::min(result_.clashes.size(), goal_.witnesses_listed) * scope_.box.names().size());
  const Deadline for_findings = deadline.share(kTimeForFindings);
  for (std::size_t n = 0; n < result_.uncovered.size(); ++n) {
    if (result_.uncovered[n].answer.verdict == Verdict::kUnknown)
      result_.uncovered[n] = find_uncovered(n, for_findings.share(0.5));
  }
  if (goal_.limit) result_.informative = two_neurons_are_informative(for_findings);
  settle_clashes(Effort::kBrief, deadline.share(kTimeForEasyClashes));
  if (!is_ruled_out_) bracket(deadline.share(kTimeForBracket));
  finish(deadline);
  conclude();
  return std::move(result_);
}

void Certifier::list_clashes() {
  const PairVerdicts& pairs = judge_.pairs();
  for (RuleNumber rule = 0; rule < pairs.alone.size(); ++rule) {
    if (pairs.alone[rule] == Verdict::kUnsat) result_.clashes.push_back({{rule}});
  }
  for (const auto& [a, b] : pairs.conflicting) result_.clashes.push_back({{a, b}});
}

Verdict Certifier::two_neurons_are_informative(const Deadline& deadline) {
  const std::vector<RuleRef>& refs = judge_.refs();
  std::vector<RuleInference> alone;
  for (RuleNumber rule = 0; rule < refs.size(); ++rule) alone.push_back({{rule}});
  const auto two_are = [&](bool counts_unknown) {
    std::vector<std::size_t> inferred(program().neurons.size());
    for (std::size_t r = 0; r < refs.size(); ++r) {
      if (alone[r].verdict == Verdict::kSat || (counts_unknown && alone[r].verdict == Verdict::kUnknown))
        ++inferred[refs[r].neuron];
    }
    return std::ranges::count_if(inferred, [](std::size_t count) { return count >= 2; }) >= 2;
  };
  const auto is_shown = [&] { return two_are(false); };
  settle_rules(alone, is_shown, deadline);
  if (is_shown()) return Verdict::kSat;
  return two_are(true) ? Verdict::kUnknown : Verdict::kUnsat;
}

bool Certifier::is_good_enough(Enclosure share) const {
  return is_within_gap(share, goal_) && (!goal_.limit || is_at_most(share, *goal_.limit).has_value() ||
                                         (goal_.limit == 0 && result_.is_left_to_rounding()));
}

bool Certifier::are_conflicts_ruled_out() const {
  if (is_ruled_out_) return true;
  const bool all_clashes_listed = judge_.joint_checks() == ConflictJudge::JointChecks::kNone &&
                                  std::ranges::count(judge_.pairs().alone, Verdict::kUnknown) == 0;
  return all_clashes_listed &&
         std::ranges::count(result_.clashes, Verdict::kUnsat, &RuleInference::verdict) == std::ssize(result_.clashes);
}

void Certifier::conclude() {
  const bool is_free = are_conflicts_ruled_out();
  result_.require_agreement(is_free);
  if (is_free) {
    result_.conflict = {Verdict::kUnsat};
    if (result_.volume) result_.volume = Enclosure();
    for (RuleInference& clash : result_.clashes) clash.verdict = Verdict::kUnsat;
  }
  const Formula domain = conjunction({scope_.assumed, scope_.box.exact().to_formula(scope_.box.names())});
  // What is sought is a conflict, which no formula over the states expresses.
  result_.outcome = decide({domain, constant(true)}, [&](const Formula& formula, Seeking seeking) -> Searched {
                      if (seeking == Seeking::kPremise) return {find_values(formula, Deadline(kSecondsForAState))};
                      return {result_.volume && result_.volume->low > 0 ? Verdict::kSat : result_.conflict.verdict};
                    }).outcome;
  result_.gap_reached = result_.volume ? is_within_gap(*result_.volume, goal_) : result_.conflict_free().has_value();
}

bool Certificate::is_left_to_rounding() const {
  return std::ranges::any_of(clashes, &RuleInference::is_left_to_rounding) &&
         std::ranges::all_of(clashes, [](const RuleInference& clash) {
           return clash.verdict == Verdict::kUnsat || clash.is_left_to_rounding;
         });
}

std::optional<bool> Certificate::conflict_free() const {
  if (outcome == QueryOutcome::kRefuted) return false;
  return outcome == QueryOutcome::kProved ? std::optional(true) : std::nullopt;
}

std::vector<const RuleInference*> Certificate::leading_clashes(std::size_t count) const {
  std::vector<const RuleInference*> leading;
  for (const Verdict verdict : {Verdict::kSat, Verdict::kUnknown, Verdict::kUnsat}) {
    for (const RuleInference& clash : clashes) {
      if (clash.verdict == verdict && leading.size() < count) leading.push_back(&clash);
    }
  }
  return leading;
}

std::optional<bool> Certificate::share_is_at_most(double limit) const {
  if (outcome == QueryOutcome::kProved) return true;
  return volume ? is_at_most(*volume, limit) : std::nullopt;
}

void Certificate::require_agreement(bool is_proved_free) const {
  const bool is_ruled_out = is_proved_free || conflict.verdict == Verdict::kUnsat;
  const bool is_found = conflict.verdict == Verdict::kSat || conflicting_samples > 0 || (volume && volume->low > 0);
  if (is_ruled_out && is_found) throw SelfCheckError("one proof finds conflicts in the box, and another finds none");
}

Certificate prove_certificate(RuleJudge& judge, const NetworkProblem& problem, const CertificateGoal& goal,
                              const Trace* trace, const Deadline& deadline) {
  const auto make = problem.network.graph.is_recurrent() ? recurrent_certifier : feed_forward_certifier;
  return std::move(*make(judge, problem, goal, trace, deadline)).run(deadline);
}

}  // namespace lpcheck
