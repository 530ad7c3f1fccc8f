#include "frontends/jobs/verify/closed_loop.hpp"

#include <fmt/format.h>

#include "grammar/names.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class TrajectoryDecider {
 public:
  explicit TrajectoryDecider(const VerifyRequest& request)
      : request_(request), interrupt_(request.catch_interrupt ? request.catch_interrupt() : nullptr) {}

  void decide(RequirementResult& requirement) const {
    LoopResult& found = *requirement.loop;
    if (!found.claim) {
      requirement.verdict = RequirementVerdict::kVacuous;
      return;
    }
    const Deadline deadline(request_.timeout);
    reach::Settings settings = until(deadline);
    settings.wants_picture = request_.detail == VerifyRequest::Detail::kStates;
    if (request_.note) settings.on_progress = teller(requirement.name);
    found.decision = reach::decide(found.claim->loop, found.claim->property, settings);
    found.was_interrupted = found.decision.was_stopped && is_interrupted();
    requirement.ran_out_of_time = found.decision.was_stopped && !found.was_interrupted;
    if (const std::optional<reach::Counterexample>& counterexample = found.decision.counterexample) {
      requirement.verdict = RequirementVerdict::kRefuted;
      requirement.witness = {counterexample->start};
    } else if (found.decision.is_proved) {
      requirement.verdict =
          is_vacuous(*found.claim, deadline) ? RequirementVerdict::kVacuous : RequirementVerdict::kProved;
    }
  }

 private:
  [[nodiscard]] bool is_interrupted() const { return interrupt_ && interrupt_->load(); }

  [[nodiscard]] reach::Settings until(const Deadline& deadline) const {
    return {[this, deadline] { return deadline.passed() || is_interrupted(); }};
  }

  /// Whether no trajectory ever meets the premise.
  [[nodiscard]] bool is_vacuous(const LoopClaim& claim, const Deadline& deadline) const {
    if (!claim.premise) return false;
    reach::Property never = claim.property;
    never.formula = negation(*claim.premise);
    return reach::decide(claim.loop, never, until(deadline)).is_proved;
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

  const VerifyRequest& request_;
  std::shared_ptr<const std::atomic<bool>> interrupt_;
};

}  // namespace

std::vector<RequirementResult> bind_trajectory_requirements(const ProgramFile& file,
                                                            const std::vector<Requirement>& requirements,
                                                            const VerifyRequest& request, VerifyResult& result) {
  if (requirements.empty()) return {};
  const LoopBinder binder(file, request.network, request.environment);
  if (binder.scope().binding) require_settled(*binder.scope().binding);
  result.loop_scope = binder.scope();
  std::vector<RequirementResult> bound;
  for (const Requirement& requirement : requirements) {
    RequirementResult& found =
        bound.emplace_back(RequirementResult{{requirement.name, requirement.text, requirement.line()}});
    found.loop = std::make_shared<LoopResult>(LoopResult{binder.claim(requirement)});
    if (found.loop->claim) found.box = found.loop->claim->loop.start.exact();
  }
  return bound;
}

void decide_trajectory_requirements(std::vector<RequirementResult>& requirements, const VerifyRequest& request) {
  if (requirements.empty()) return;
  const TrajectoryDecider decider(request);
  for (RequirementResult& requirement : requirements) decider.decide(requirement);
}

}  // namespace lpcheck
