
#include <fmt/format.h>

#include "grammar/names.hpp"
#include "lib/support/figures.hpp"
#include "lib/support/text.hpp"
#include "solver/decide/provable.hpp"
#include "solver/verify/verify.hpp"

namespace lpcheck {
namespace {

class TrajectoryDecider {
 public:
  TrajectoryDecider(const VerifySettings& request, bool has_policy)
      : request_(request),
        has_policy_(has_policy),
        interrupt_(request.catch_interrupt ? request.catch_interrupt() : nullptr) {}

  void decide(RequirementResult& requirement) const {
    LoopResult& found = *requirement.loop;
    if (!found.claim) {
      requirement.verdict = RequirementVerdict::kVacuous;
      return;
    }
    const Deadline deadline(request_.timeout);
    reach::Settings settings =
        until(deadline.share(found.claim->loop.controller.graph.rounds() ? kShareForRuntime : 1));
    settings.wants_picture = request_.detail == VerifySettings::Detail::kStates;
    if (request_.note) settings.on_progress = teller(requirement.name);
    // Here a formula is about whole trajectories, and the claim's property stands for it.
    const LoopClaim& claim = *found.claim;
    requirement.take(
        lpcheck::decide({constant(true), constant(true)}, [&](const Formula& /*formula*/, Seeking seeking) {
          if (seeking == Seeking::kWitness) return seek_violation(found, settings, deadline);
          if (!claim.premise) return Searched{Verdict::kSat};
          reach::Property never = claim.property;
          never.formula = negation(*claim.premise);
          return searched(reach::decide(claim.loop, never, until(deadline)));
        }));
    if (found.decision.counterexample) requirement.witness = {found.decision.counterexample->start};
    if (requirement.stop == Stop::kRealOnly) {
      const auto is_proved = [&](const Formula& formula, const Deadline& own) {
        reach::Property wider = claim.property;
        wider.formula = formula;
        return reach::decide(claim.loop, wider, until(own)).is_proved;
      };
      requirement.provable = provable_conclusion(claim.property.formula, is_proved, deadline);
    }
    if (requirement.verdict != RequirementVerdict::kProved) return;
    requirement.holds_of_any_policy = (has_policy_ && !claim.depends_on_policy()) ||
                                      could_be_broken({constant(true), claim.property.formula}, constant(true),
                                                      Deadline(kSecondsForNetwork)) == Verdict::kUnsat;
    if (requirement.holds_of_any_policy) requirement.verdict = RequirementVerdict::kVacuous;
  }

 private:
  [[nodiscard]] bool is_interrupted() const { return interrupt_ && interrupt_->load(); }

  [[nodiscard]] reach::Settings until(const Deadline& deadline) const {
    return {[this, deadline] { return deadline.passed() || is_interrupted(); }};
  }

  [[nodiscard]] Searched searched(const reach::Decision& decision) const {
    if (decision.counterexample || decision.is_proved) return {decision.is_proved ? Verdict::kUnsat : Verdict::kSat};
    if (!decision.was_stopped) return {Verdict::kUnknown, Stop::kExhausted};
    return {Verdict::kUnknown, is_interrupted() ? Stop::kInterrupted : Stop::kTimeout};
  }

  /// Where the search for a runtime fails, this tries real arithmetic too, so as to tell why.
  [[nodiscard]] Searched seek_violation(LoopResult& found, const reach::Settings& settings,
                                        const Deadline& deadline) const {
    const LoopClaim& claim = found.claim.value();
    const Searched own = searched(found.decision = reach::decide(claim.loop, claim.property, settings));
    if (own.verdict != Verdict::kUnknown || is_interrupted() || !claim.loop.controller.graph.rounds()) return own;
    reach::ClosedLoop exact = claim.loop;
    exact.controller.graph.make_exact();
    reach::Decision real = reach::decide(exact, claim.property, until(deadline));
    const Searched shown = searched(real).for_runtime();
    if (real.counterexample) found.decision = std::move(real);
    return shown.verdict == Verdict::kSat || shown.stop == Stop::kRealOnly ? shown : own;
  }

  /// A line after two seconds, and then one every five.
  [[nodiscard]] std::function<void(const reach::Progress&)> teller(const std::string& name) const {
    return [note = request_.note, name, next = Deadline(2)](const reach::Progress& progress) mutable {
      if (next.seconds_left() > 0) return;
      next = Deadline(5);
      note(fmt::format("{}: {} of the start is proved, in {}; no counterexample in {}", print_label(name),
                       share_at_least(progress.proved_share), counted(progress.pieces, "piece"),
                       counted(progress.simulations, "simulation")));
    };
  }

  const VerifySettings& request_;
  bool has_policy_;
  std::shared_ptr<const std::atomic<bool>> interrupt_;
};

}  // namespace

void decide_trajectories(std::vector<RequirementResult>& requirements, bool has_policy, const VerifySettings& request) {
  if (requirements.empty()) return;
  const TrajectoryDecider decider(request, has_policy);
  for (RequirementResult& requirement : requirements) decider.decide(requirement);
}

}  // namespace lpcheck
