// Rounds of fine-tuning. Each gathers steps with the policy as it is, trains, and judges the result as its file would
// load. What a round still lacks sets the weights of the next one's penalties.
#include "frontends/jobs/repair/repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "frontends/io/output_file.hpp"
#include "frontends/jobs/certify/certify.hpp"
#include "frontends/jobs/learning/round_file.hpp"
#include "frontends/jobs/repair/policy_writer.hpp"
#include "frontends/render/layout.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A round's proof only steers the training, so it gets less time than the last.
constexpr double kSecondsForRound = 10;
/// Shares of the return. The first two are no reason for another round.
constexpr double kTolerableLoss = 0.01;
constexpr double kLossForFewerConflicts = 0.03;

constexpr double kRuinousLoss = 0.25;
/// Other episodes give another rate, so rounds aim this far below the limit.
constexpr double kShareOfConflictLimit = 0.7;
constexpr double kFirstConflictWeight = 0.1;
constexpr double kLargestConflictWeight = 30;

Status status_of(const std::vector<GoalCheck>& checks) {
  Status all = Status::kPass;
  for (const GoalCheck& check : checks) all = worse(all, check.status);
  return all;
}

/// Training could not make up for a wrong guess, and the proofs that steer it would all be withheld.
void require_settled() {
  const std::vector<Assumption> open = open_among(AssumptionLog::so_far());
  if (!open.empty()) refuse("{}; until then nothing can be repaired", open.front().message);
}

class Repairer {
 public:
  explicit Repairer(RepairRequest request)
      : request_(std::move(request)),
        source_(request_.network, request_.simulator, request_.trace, request_.episodes, request_.seed,
                request_.goals.specification ? &*request_.goals.specification : nullptr),
        original_(request_.network.policy),
        writer_(original_, request_.output),
        actions_(ActionSpace::of(original_.policy, source_.simulator(), known_task(original_.policy))),
        assess_{original_.policy, actions_, source_.state_names(), request_.extraction} {
    // An ONNX model does not say its task, so `verify` will see its outputs unclipped, and so must these proofs.
    request_.network.policy.policy.is_clipped_by_task = !has_extension(request_.output, ".onnx");
    if (request_.goals.specification) requirements_.emplace(*request_.goals.specification, request_.network, source_);
  }

  RepairResult run() && {
    RepairResult result{.binding = source_.binding(),
                        .source = source_.name(),
                        .discrete = actions_.discrete,
                        .output = printable(request_.output),
                        .warnings = source_.binding().warnings(),
                        .notes = source_.notes()};
    require_settled();
    if (requirements_) {
      result.contradiction = requirements_->contradiction();
      result.before.verified = requirements_->verify(original_, result.contradiction ? 0 : seconds_for_round(),
                                                     VerifyRequest::Detail::kWitness);
      if (result.contradiction) return result;
      require_premises(*result.before.verified);
    }
    RoundFile output(request_.output);
    result.rounds = train(result.before.verified, output.path());

    InputFile file(output.path());
    const PolicyFile saved = writer_.read(read_all(file.bytes(), limits::kNetworkBytes, file.name()));
    measure_for_report(original_, result.before);
    PolicyReport& after = result.after.emplace();
    measure_for_report(saved, after);
    if (requirements_) after.verified = requirements_->verify(saved, request_.timeout, VerifyRequest::Detail::kRegion);
    result.goals = check_goals(request_.goals, after, result.before.measured);
    result.status = status_of(result.goals);
    if (result.status == Status::kPass && !AssumptionLog::any_open()) output.promote();
    result.output = printable(output.path());
    if (!output.note().empty()) result.notes.push_back(output.note());
    if (requirements_ && actions_.discrete && saved.onnx && saved.binding.action_width > 1) {
      result.notes.push_back(fmt::format("a0 is the choice here. To verify {} so, give --action 'argmax({})'.",
                                         result.output, printable(saved.binding.action)));
    }
    if (source_.simulator() == nullptr)
      result.notes.emplace_back(
          "Without a simulator the return is unknown: a small action gap need not keep the behaviour.");
    return result;
  }

 private:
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
  static double next_conflict_weight(double weight, const Standing& standing) {
    if (standing.ruinous_loss > 0 || (standing.excess_loss > 0 && standing.beyond_limit == 0)) return weight / 1.5;
    if (standing.beyond_aim == 0) return weight;
    return weight * (standing.beyond_limit > 0 && standing.loss < kTolerableLoss ? 2 : 1.3);
  }

  [[nodiscard]] double seconds_for_round() const { return std::min(request_.timeout, kSecondsForRound); }

  static void require_premises(const VerifyResult& verified) {
    for (const RequirementResult& found : verified.requirements) {
      if (found.verdict != RequirementVerdict::kVacuous) continue;
      if (found.holds_of_any_policy)
        refuse("{}:{}: {} holds of every policy, so it is no goal", verified.specification, found.line,
               quote(found.name));
      refuse("{}:{}: no state meets the premise of {}, so no repair can prove it", verified.specification, found.line,
             quote(found.name));
    }
  }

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
    const auto weights = static_cast<double>(std::ranges::count(writer_.trainable(), true));
    const double rate = 1e-2 * std::min(1.0, std::sqrt(kWeightsOfSmallNetwork / weights));
    return {.steps = steps,
            .updates = static_cast<std::size_t>(std::clamp(4e7 / weights, 500.0, 2000.0)),
            .rate = request_.learning_rate.value_or(rate),
            .trees = request_.extraction.tree};
  }

  /// The steps of the original and of the latest rounds. A trace has only its own.
  [[nodiscard]] Steps lesson_steps(const std::deque<Steps>& gathered) const {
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

  /// Gives the number of rounds.
  std::size_t train(const std::optional<VerifyResult>& verified, const std::string& path) {
    using enum StepSource::Use;
    constexpr std::size_t kRoundsRemembered = 4;
    constexpr std::size_t kRoundsOfPatience = 4;
    std::deque<Steps> gathered{source_.steps(original_.policy, kTraining)};
    if (requirements_) requirements_->require_same_inputs(gathered.back());
    PolicyReport report{assess(original_.policy, gathered.back()), verified};
    const PolicyAssessment before = report.measured;
    Standing standing = standing_of(report, before);
    FineTuner tuner(original_.policy, actions_, writer_.trainable(), request_.seed);
    if (standing.is_enough()) {
      write_file(path, writer_.bytes_with(tuner.weights()));
      return 0;
    }

    std::optional<RequirementPenalty> penalty;
    if (requirements_) penalty.emplace(requirements_->penalty(gathered.back()));
    std::optional<Standing> best;
    double conflict_weight = request_.goals.max_conflict_rate ? kFirstConflictWeight : 0;
    std::size_t rounds_left_unknown = 0;
    std::size_t best_round = 0;
    for (std::size_t round = 1;; ++round) {
      const Steps steps = lesson_steps(gathered);
      FineTuner::Round plan = round_on(steps);
      plan.conflict_weight = conflict_weight;
      Rows states;
      if (requirements_ && penalty && report.verified) {
        requirements_->learn_from(*report.verified, *penalty);
        states = requirements_->states_of(steps);
        penalty->visit(states);
        plan.requirements = &*penalty;
        plan.requirement_states = &states;
      }
      tuner.train(plan);

      const std::string bytes = writer_.bytes_with(tuner.weights());
      const PolicyFile candidate = writer_.read(bytes);
      gathered.push_back(source_.steps(candidate.policy, kTraining, round));
      if (gathered.size() > kRoundsRemembered) gathered.erase(gathered.begin() + 1);
      report.measured = assess(candidate.policy, gathered.back());
      if (requirements_)
        report.verified = requirements_->verify(candidate, seconds_for_round(), VerifyRequest::Detail::kWitness);
      standing = standing_of(report, before);
      const bool is_best = !best || standing < *best;
      if (is_best) {
        write_file(path, bytes);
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
        tuner.set_weights(original_.policy.graph.weights());
        conflict_weight = 1;
      }
    }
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

  void measure_for_report(const PolicyFile& file, PolicyReport& report) const {
    // Halving boxes gives a useful bracket only in a few dimensions.
    constexpr std::size_t kMostCertifiedStates = 4;
    const Steps fitted_on = source_.steps(file.policy, StepSource::Use::kFittingRules);
    report.measured = assess_(file.policy, source_.steps(file.policy, StepSource::Use::kReporting), &fitted_on);
    const bool has_box =
        request_.network.box ? !BoxOption(*request_.network.box).accepts_trace() : known_task(file.policy) != nullptr;
    if (!request_.goals.max_conflict_rate || !report.measured.rules || !has_box ||
        source_.state_names().size() > kMostCertifiedStates)
      return;
    // The figure is only reported.
    const AssumptionLog apart(AssumptionLog::Reach::kKeptApart);
    report.conflict_volume = certify({"the refitted rules", report.measured.rules->program},
                                     {.network = {file, request_.network.mapping, request_.network.box},
                                      .gap = 0.005,
                                      .timeout = seconds_for_round() / 2})
                                 .volume;
  }

  RepairRequest request_;
  StepSource source_;
  const PolicyFile& original_;
  PolicyWriter writer_;
  ActionSpace actions_;
  Assessor assess_;
  std::optional<RequirementGoal> requirements_;
};

}  // namespace

RepairResult repair(RepairRequest request) {
  const RepairGoals& goals = request.goals;
  if (!goals.specification && !goals.max_conflict_rate)
    refuse("give a goal: --require SPEC.lp, --max-conflict-rate R, or both");
  if (const double rate = goals.max_conflict_rate.value_or(0); rate < 0 || rate > 1)
    refuse("--max-conflict-rate is a share, from 0 to 1");
  if (goals.min_return && !request.simulator)
    refuse("--min-return needs --env: a trace does not tell what the repaired policy would earn");
  if (request.rounds == 0) refuse("--rounds must be at least 1");
  if (!(request.learning_rate.value_or(1) > 0)) refuse("--learning-rate must be above 0");
  request.extraction.validate();
  return Repairer(std::move(request)).run();
}

}  // namespace lpcheck
