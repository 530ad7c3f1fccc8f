// Rounds of fine-tuning. Each gathers steps with the policy as it is, trains, and judges the result as its file would
// load. What a round still lacks sets the weights of the next one's penalties.
#include "solver/repair/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "lib/support/figures.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Shares of the return. The first two are no reason for another round.
constexpr double kTolerableLoss = 0.01;
constexpr double kLossForFewerConflicts = 0.03;
constexpr double kRuinousLoss = 0.25;
/// Other episodes give another rate, so rounds aim this far below the limit.
constexpr double kShareOfConflictLimit = 0.7;
constexpr double kFirstConflictWeight = 0.1;
constexpr double kLargestConflictWeight = 30;

/// How a round fared. A lesser one is better.
struct Standing {
  std::size_t refuted = 0;
  /// Fewer conflicts are not worth a policy that no longer does its task.
  double ruinous_loss = 0;
  std::size_t unmet_goals = 0;
  /// By how much the conflict rate misses the limit, and the aim below that; and the loss beyond what is tolerable.
  double beyond_limit = 0;
  double excess_loss = 0;
  double beyond_aim = 0;
  double loss = 0;

  auto operator<=>(const Standing&) const = default;
  [[nodiscard]] bool is_enough() const { return unmet_goals == 0 && beyond_aim == 0 && excess_loss == 0; }
};

/// It grows while the goal is missed and the return bears it, and shrinks once the return suffers.
double next_conflict_weight(double weight, const Standing& standing) {
  if (standing.ruinous_loss > 0 || (standing.excess_loss > 0 && standing.beyond_limit == 0)) return weight / 1.5;
  if (standing.beyond_aim == 0) return weight;
  return weight * (standing.beyond_limit > 0 && standing.loss < kTolerableLoss ? 2 : 1.3);
}

class RoundTrainer {
 public:
  RoundTrainer(const RoundsRequest& request, const StepSource& source, const Assessor& assessor,
               const RequirementGoal* requirements)
      : request_(request), source_(source), assess_(assessor), requirements_(requirements) {}

  [[nodiscard]] std::size_t train(const std::optional<VerifyResult>& verified) const {
    using enum StepSource::Use;
    constexpr std::size_t kRoundsRemembered = 4;
    constexpr std::size_t kRoundsOfPatience = 4;
    std::deque<Steps> gathered{source_.steps(assess_.original, kTraining)};
    if (requirements_ != nullptr) requirements_->require_same_inputs(gathered.back());
    PolicyReport report{assess(assess_.original, gathered.back()), verified};
    const PolicyAssessment before = report.measured;
    Standing standing = standing_of(report, before);
    FineTuner tuner(assess_.original, assess_.actions, request_.trainable, request_.seed);
    if (standing.is_enough()) {
      request_.save(tuner.weights());
      return 0;
    }

    std::optional<RequirementPenalty> penalty;
    if (requirements_ != nullptr) penalty.emplace(requirements_->penalty(gathered.back()));
    std::optional<Standing> best;
    double conflict_weight = request_.goals.max_conflict_rate ? kFirstConflictWeight : 0;
    std::size_t rounds_left_unknown = 0;
    std::size_t best_round = 0;
    for (std::size_t round = 1;; ++round) {
      const Steps steps = training_steps(gathered);
      FineTuner::Round plan = round_on(steps);
      plan.conflict_weight = conflict_weight;
      Rows states;
      if (requirements_ != nullptr && penalty && report.verified) {
        requirements_->learn_from(*report.verified, *penalty);
        states = requirements_->states_of(steps);
        penalty->visit(states);
        plan.requirements = &*penalty;
        plan.requirement_states = &states;
      }
      tuner.train(plan);

      const PolicyFile candidate = request_.as_stored(tuner.weights());
      gathered.push_back(source_.steps(candidate.policy, kTraining, round));
      if (gathered.size() > kRoundsRemembered) gathered.erase(gathered.begin() + 1);
      report.measured = assess(candidate.policy, gathered.back());
      if (requirements_ != nullptr) report.verified = request_.verify(candidate);
      standing = standing_of(report, before);
      const bool is_best = !best || standing < *best;
      if (is_best) {
        request_.save(tuner.weights());
        best = standing;
        best_round = round;
      }
      tell(round, report, before, is_best);

      // Where no counterexample is left and the proof is still out of reach, more rounds would only cost its time
      // again.
      const bool is_unknown = report.verified && report.verified->status() == Status::kUndecided;
      rounds_left_unknown = is_unknown && standing.beyond_aim == 0 ? rounds_left_unknown + 1 : 0;
      const bool has_settled =
          best->unmet_goals == 0 && best->beyond_aim == 0 && round >= best_round + kRoundsOfPatience;
      if (standing.is_enough() || has_settled || round == request_.rounds || rounds_left_unknown == 3) return round;
      conflict_weight = next_conflict_weight(conflict_weight, standing);
      if (conflict_weight > kLargestConflictWeight) {
        // The neurons have settled on rules that cannot agree. Another start may find others.
        tuner.set_weights(assess_.original.graph.weights());
        conflict_weight = 1;
      }
    }
  }

 private:
  [[nodiscard]] Standing standing_of(const PolicyReport& report, const PolicyAssessment& before) const {
    Standing standing;
    if (report.verified) {
      standing.refuted = static_cast<std::size_t>(
          std::ranges::count(report.verified->requirements, RequirementVerdict::kRefuted, &RequirementResult::verdict));
    }
    for (const GoalCheck& check : check_goals(request_.goals, report, before))
      standing.unmet_goals += check.status == Status::kPass ? 0 : 1;
    const std::optional<double> limit = request_.goals.max_conflict_rate;
    if (limit && report.measured.rules) {
      const double rate = report.measured.rules->conflict_rate.value.value_or(1);
      standing.beyond_limit = std::max(rate - *limit, 0.0);
      standing.beyond_aim = std::max(rate - kShareOfConflictLimit * *limit, 0.0);
    }
    const bool has_return = source_.simulator() != nullptr;
    standing.loss = has_return ? share_of_return_lost(report.measured, before) : report.measured.mean_gap;
    standing.excess_loss =
        has_return ? std::max(standing.loss - (limit ? kLossForFewerConflicts : kTolerableLoss), 0.0) : 0;
    if (limit && has_return) standing.ruinous_loss = std::max(standing.loss - kRuinousLoss, 0.0);
    return standing;
  }

  /// Adam moves every weight by about its rate, so a larger network needs a smaller one to move as far.
  [[nodiscard]] FineTuner::Round round_on(const Steps& steps) const {
    constexpr double kWeightsOfSmallNetwork = 1000;
    const auto weights = static_cast<double>(std::ranges::count(request_.trainable, true));
    const double rate = 1e-2 * std::min(1.0, std::sqrt(kWeightsOfSmallNetwork / weights));
    return {.steps = steps,
            .updates = static_cast<std::size_t>(std::clamp(4e7 / weights, 500.0, 2000.0)),
            .rate = request_.learning_rate.value_or(rate),
            .trees = assess_.extraction.tree};
  }

  /// The steps of the original and of the latest rounds. A trace has only its own.
  [[nodiscard]] Steps training_steps(const std::deque<Steps>& gathered) const {
    constexpr std::size_t kMostStepsOfRound = 20'000;
    if (source_.simulator() == nullptr) return gathered.front();
    Steps all;
    for (const Steps& steps : gathered) all.append(steps.thinned_to(kMostStepsOfRound));
    return all;
  }

  /// A refit may cut elsewhere and conflict far more, so a round is judged by the worst of three.
  [[nodiscard]] PolicyAssessment assess(const Policy& policy, const Steps& own) const {
    const Steps other = source_.steps(policy, StepSource::Use::kChoosing);
    if (!request_.goals.max_conflict_rate) return assess_(policy, other, nullptr);
    PolicyAssessment found = assess_(policy, other, &own);
    const auto rate = [](const PolicyAssessment& of) {
      return of.rules ? of.rules->conflict_rate.value : std::nullopt;
    };
    for (const Steps& half : other.halves()) {
      if (PolicyAssessment refit = assess_(policy, own, &half); rate(refit) > rate(found))
        found.rules = std::move(refit.rules);
    }
    return found;
  }

  void tell(std::size_t round, const PolicyReport& report, const PolicyAssessment& before, bool is_saved) const {
    if (!request_.note) return;
    std::vector<std::string> parts;
    for (const GoalCheck& check : check_goals({{}, request_.goals.max_conflict_rate}, report, before)) {
      if (check.status != Status::kPass || check.name == "requirements" || check.name == "max_conflict_rate")
        parts.push_back(check.text);
    }
    parts.push_back(before.returns.empty()
                        ? "mean action gap " + decimals(report.measured.mean_gap)
                        : fmt::format("return {}, from {}", decimals(report.measured.mean_return(), 1),
                                      decimals(before.mean_return(), 1)));
    request_.note(fmt::format("round {}: {}{}", round, join(parts, "; "), is_saved ? " (saved)" : ""));
  }

  const RoundsRequest& request_;
  const StepSource& source_;
  const Assessor& assess_;
  const RequirementGoal* requirements_;
};

}  // namespace

std::size_t train_in_rounds(const RoundsRequest& request, const StepSource& source, const Assessor& assessor,
                            const RequirementGoal* requirements, const std::optional<VerifyResult>& verified) {
  return RoundTrainer(request, source, assessor, requirements).train(verified);
}

}  // namespace lpcheck
