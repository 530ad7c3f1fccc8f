// DAgger (Ross, Gordon and Bagnell, 2011): the rules drive, the teacher says what it would have done, and the rules are
// fitted again to all that it has said. Rounds are judged by return, since a close fit can still drive badly.
#include "lib/learning/dagger.hpp"

#include <algorithm>
#include <cmath>

#include "lib/distill/teacher.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostDemonstrations = 200'000;

RulePolicy blank_policy(const ActionSpace& actions, const StepSource& source) {
  const auto end = [](double limit) {
    return std::isfinite(limit) ? std::optional(Bound{Rational::of_decimal(limit)}) : std::nullopt;
  };
  RulePolicy policy{.states = source.state_names(), .choices = actions.discrete ? actions.outputs.size() : 0};
  for (const Enclosure limits : actions.limits) policy.limits.push_back({end(limits.low), end(limits.high)});
  return policy;
}

/// With constant actions the cuts do all the steering, and those that fit best often steer badly. So several trees are
/// grown, and a few episodes choose among them.
RulePolicy fit_round(const ActionSpace& actions, const StepSource& source, const DaggerRequest& request,
                     const Demonstrations& shown, std::size_t round) {
  constexpr std::size_t kVariants = 8;
  ModelTreeOptions options = request.tree;
  RulePolicy best = fit_model_tree(blank_policy(actions, source), shown, options);
  if (source.simulator() == nullptr || (options.is_linear && !actions.discrete)) return best;
  const auto screen = [&](const RulePolicy& rules) {
    return mean_return_of(source.steps(request.build(rules), StepSource::Use::kScreening).returns);
  };
  double most = screen(best);
  for (std::size_t variant = 1; variant < kVariants; ++variant) {
    options.variant = round * kVariants + variant;
    RulePolicy other = fit_model_tree(blank_policy(actions, source), shown, options);
    if (const double earned = screen(other); earned > most) {
      best = std::move(other);
      most = earned;
    }
  }
  return best;
}

}  // namespace

void imitate_with_rules(const Policy& teacher, const ActionSpace& actions, const StepSource& source,
                        const DaggerRequest& request) {
  using enum StepSource::Use;
  const std::size_t rounds = source.simulator() != nullptr ? request.rounds : 1;
  DaggerRound round{.teacher_earned = mean_return_of(source.steps(teacher, kChoosing).returns)};
  Steps steps = source.steps(teacher, kTraining);
  const Teacher expert(teacher, actions, steps);
  Demonstrations shown;
  for (double best = 0; ++round.number <= rounds;) {
    expert.demonstrate(steps, kMostDemonstrations / std::min<std::size_t>(rounds, 100), shown);
    const RulePolicy rules = fit_round(actions, source, request, shown, round.number);
    const Policy student = request.build(rules);
    round.earned = mean_return_of(source.steps(student, kChoosing).returns);
    round.is_best = round.number == 1 || round.earned > best;
    if (round.is_best) best = round.earned;
    request.on_round(round, rules);
    if (round.number == rounds || best >= round.teacher_earned) return;
    steps = source.steps(student, kTraining, round.number);
  }
}

}  // namespace lpcheck
