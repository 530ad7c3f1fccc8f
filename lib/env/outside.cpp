#include "lib/env/outside.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class OutsideEnvironment : public Environment {
 public:
  OutsideEnvironment(std::shared_ptr<const OutsideSpaces> spaces, OutsideSimulator simulator)
      : spaces_(std::move(spaces)), simulator_(std::move(simulator)) {}

  void reset(Random& random) override {
    steps_ = 0;
    keep(simulator_.reset(static_cast<std::uint32_t>(random.below(1U << 31U))));
  }
  StepResult step(std::span<const double> action) override {
    constexpr std::size_t kLongestEpisode = 100'000;
    if (++steps_ > kLongestEpisode)
      refuse("an episode of {} has not ended after {} steps; give it a time limit", spaces_->name,
             with_commas(kLongestEpisode));
    keep(simulator_.step({action.begin(), action.end()}));
    return last_.result;
  }
  [[nodiscard]] std::vector<double> state() const override { return last_.state; }
  [[nodiscard]] std::vector<double> observation() const override { return last_.observation; }

 private:
  void keep(OutsideStep step) {
    if (step.state.size() != spaces_->states.size() || step.observation.size() != spaces_->observations)
      refuse("{} gave a state or an observation of another size than it declares", spaces_->name);
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!std::ranges::all_of(step.state, is_finite) || !std::ranges::all_of(step.observation, is_finite) ||
        !is_finite(step.result.reward))
      refuse("{} gave a state, an observation or a reward that is not finite", spaces_->name);
    last_ = std::move(step);
  }

  std::shared_ptr<const OutsideSpaces> spaces_;
  OutsideSimulator simulator_;
  OutsideStep last_;
  std::size_t steps_ = 0;
};

}  // namespace

Task outside_task(const OutsideSpaces& spaces, std::function<OutsideSimulator()> open) {
  constexpr std::size_t kEpisodesToJudgeBy = 40;
  const bool discrete = spaces.choices > 0;
  if (discrete != spaces.low.empty() || !std::ranges::equal(spaces.low, spaces.high, std::less_equal()))
    refuse("the environment needs either a number of choices, or a low and a high limit for each action");
  Task task{.name = spaces.name,
            .state_names = spaces.states,
            .observations = spaces.observations,
            .actions = discrete ? spaces.choices : spaces.low.size(),
            .discrete = discrete,
            .action_limit = 0,
            .make = [shared = std::make_shared<const OutsideSpaces>(spaces),
                     open = std::move(open)] { return std::make_unique<OutsideEnvironment>(shared, open()); },
            .evaluation_episodes = kEpisodesToJudgeBy,
            .is_bundled = false};
  for (std::size_t a = 0; a < spaces.low.size(); ++a) {
    task.own_limits.emplace_back(spaces.low[a], spaces.high[a]);
    task.action_limit = std::max({task.action_limit, -spaces.low[a], spaces.high[a]});
  }
  return task;
}

}  // namespace lpcheck
