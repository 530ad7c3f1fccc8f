#include "frontends/workflows/repair.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/io/output_file.hpp"
#include "frontends/workflows/certify.hpp"
#include "frontends/workflows/policy_writer.hpp"
#include "frontends/workflows/repair_verifier.hpp"
#include "frontends/workflows/shield.hpp"
#include "grammar/names.hpp"
#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"
#include "solver/repair/shield_plan.hpp"

namespace lpcheck {
namespace {

/// A round's proof only steers the training, so it gets less time than the last.
constexpr double kSecondsForRound = 10;

class Repairer {
 public:
  /// The source must outlive it.
  Repairer(RepairRequest request, const StepSource& source)
      : request_(std::move(request)),
        source_(source),
        original_(request_.network.policy),
        writer_(original_, request_.output),
        actions_(ActionSpace::of(original_.policy, source_.simulator(), known_task(original_.policy))),
        assess_{original_.policy, actions_, source_.state_names(), request_.extraction} {
    request_.network = as_verify_will_see(request_);
    if (!request_.goals.specification) return;
    verifier_.emplace(*request_.goals.specification, request_.network, request_.trace, &source_);
    requirements_.emplace(*request_.goals.specification, verifier_->bound(), verifier_->recorded_states(),
                          original_.policy, source_);
  }

  RepairResult run() && {
    RepairResult result{.binding = source_.binding(),
                        .source = source_.name(),
                        .discrete = actions_.discrete,
                        .tells_failures = source_.tells_failures(),
                        .output = printable(request_.output),
                        .warnings = source_.binding().warnings(),
                        .notes = source_.notes()};
    require_settled_for_repair();
    if (requirements_) {
      std::ranges::copy(verifier_->notes(), std::back_inserter(result.notes));
      result.contradiction = contradiction_among(verifier_->bound(), verifier_->recorded_states());
      result.before.verified =
          verifier_->verify(original_, result.contradiction ? 0 : seconds_for_round(), VerifyRequest::Detail::kWitness);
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
    if (requirements_) after.verified = verifier_->verify(saved, request_.timeout, VerifyRequest::Detail::kRegion);
    judge_repair(request_.goals, output, result);
    if (after.verified) suggest_shield(*after.verified, result.notes);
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
  [[nodiscard]] double seconds_for_round() const { return std::min(request_.timeout, kSecondsForRound); }

  void suggest_shield(const VerifyResult& verified, std::vector<std::string>& notes) const {
    const ShieldPlan plan(verifier_->bound(), {});
    std::vector<std::string> names;
    for (std::size_t r = 0; r < verified.requirements.size(); ++r) {
      const RequirementResult& found = verified.requirements[r];
      if (found.status() != Status::kPass && plan.obstacles[r].empty()) names.push_back(print_name(found.name));
    }
    if (!names.empty()) notes.push_back(fmt::format("--shield would make {} true by construction.", abridge(names)));
  }

  [[nodiscard]] std::size_t train(const std::optional<VerifyResult>& verified, const std::string& path) const {
    using Weights = std::span<const double>;
    const RoundsRequest rounds{.goals = request_.goals,
                               .trainable = writer_.trainable(),
                               .rounds = request_.rounds,
                               .learning_rate = request_.learning_rate,
                               .seed = request_.seed,
                               .as_stored = [&](Weights weights) { return writer_.read(writer_.bytes_with(weights)); },
                               .save = [&](Weights weights) { write_file(path, writer_.bytes_with(weights)); },
                               .verify =
                                   [&](const PolicyFile& candidate) {
                                     return verifier_->verify(candidate, seconds_for_round(),
                                                              VerifySettings::Detail::kWitness);
                                   },
                               .note = request_.note};
    return train_in_rounds(rounds, source_, assess_, requirements_ ? &*requirements_ : nullptr, verified);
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
  const StepSource& source_;
  const PolicyFile& original_;
  PolicyWriter writer_;
  ActionSpace actions_;
  Assessor assess_;
  std::optional<RepairVerifier> verifier_;
  std::optional<RequirementGoal> requirements_;
};

/// With a simulator, a trace and `--state` only serve the requirements.
std::optional<StepSource> open_steps(RepairRequest& request) {
  const ProgramFile* specification = request.goals.specification ? &*request.goals.specification : nullptr;
  if (request.trace.given() && specification != nullptr) {
    // A pipe can be opened only once.
    request.trace.tables = open_log(request.network.policy, request.trace, specification->program).tables();
    request.trace.files = request.trace.files.applied();
  }
  if (!request.simulator && !request.trace.given()) return std::nullopt;
  const StateMapping mapping = request.network.mapping;
  if (request.simulator && (request.trace.given() || request.shields)) request.network.mapping = {};
  StepSource source = step_source(request, specification);
  request.network.mapping = mapping;
  return source;
}

}  // namespace

NetworkRequest as_verify_will_see(const RepairRequest& request) {
  NetworkRequest network = request.network;
  network.policy.policy.is_clipped_by_task = !has_extension(request.output, ".onnx");
  return network;
}

void require_settled_for_repair() {
  const std::vector<Assumption> open = open_among(AssumptionLog::so_far());
  if (!open.empty()) refuse("{}; until then nothing can be repaired", open.front().message);
}

void judge_repair(const RepairGoals& goals, RoundFile& output, RepairResult& result) {
  result.goals = check_goals(goals, result.after.value(), result.before.measured);
  result.status = Status::kPass;
  for (const GoalCheck& check : result.goals) result.status = worse(result.status, check.status);
  if (result.status == Status::kPass && !AssumptionLog::any_open()) output.promote();
  result.output = printable(output.path());
  if (!output.note().empty()) result.notes.push_back(output.note());
}

RepairResult repair(RepairRequest request) {
  const RepairGoals& goals = request.goals;
  if (request.shields && (!goals.specification || goals.max_conflict_rate || request.learning_rate))
    refuse("--shield needs --require; it trains nothing, so it takes no --max-conflict-rate or --learning-rate");
  if (request.shields && (request.network.policy.rules || request.network.policy.policy.graph.is_recurrent()))
    refuse("{} is recurrent or a policy of rules, and --shield needs a feed-forward network",
           request.network.policy.name);
  if (request.simulator && request.trace.given() && !goals.specification)
    refuse("beside --env, --trace only gives recorded states to the requirements of --require");
  if (!goals.specification && !goals.max_conflict_rate)
    refuse("give a goal: --require SPEC.lp, --max-conflict-rate R, or both");
  if (const double rate = goals.max_conflict_rate.value_or(0); rate < 0 || rate > 1)
    refuse("--max-conflict-rate is a share, from 0 to 1");
  if (goals.min_return && !(request.simulator && request.simulator->has_rewards))
    refuse("--min-return needs --env, with rewards: a trace does not tell what the repaired policy would earn");
  if (request.rounds == 0) refuse("--rounds must be at least 1");
  if (!(request.learning_rate.value_or(1) > 0)) refuse("--learning-rate must be above 0");
  request.extraction.validate();
  const std::optional<StepSource> source = open_steps(request);
  if (request.shields) return repair_by_shield(request, source ? &*source : nullptr);
  return Repairer(std::move(request), source.value()).run();
}

}  // namespace lpcheck
