#include "frontends/cpp/callers_simulator.hpp"

#include <algorithm>
#include <cmath>

#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::api {
namespace {

class CallersEnvironment : public lpcheck::Environment {
 public:
  explicit CallersEnvironment(const api::Environment& callers) : callers_(callers) {}

  void reset(Random& random) override { keep(callers_.reset(static_cast<std::uint32_t>(random.below(1U << 31U)))); }
  StepResult step(std::span<const double> action) override {
    constexpr std::size_t kLongestEpisode = 100'000;
    if (++steps_ > kLongestEpisode)
      refuse("an episode of {} has not ended after {} steps; give it a time limit", callers_.name,
             with_commas(kLongestEpisode));
    keep(callers_.step({action.begin(), action.end()}));
    return {last_.reward, last_.ends_episode};
  }
  [[nodiscard]] std::vector<double> state() const override { return last_.state; }
  [[nodiscard]] std::vector<double> observation() const override { return last_.observation; }

 private:
  void keep(api::Environment::Step step) {
    if (step.state.size() != callers_.states.size() || step.observation.size() != callers_.observations)
      refuse("{} gave a state or an observation of another size than it declares", callers_.name);
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!std::ranges::all_of(step.state, is_finite) || !std::ranges::all_of(step.observation, is_finite) ||
        !is_finite(step.reward))
      refuse("{} gave a state, an observation or a reward that is not finite", callers_.name);
    last_ = std::move(step);
  }

  const api::Environment& callers_;
  api::Environment::Step last_;
  std::size_t steps_ = 0;
};

}  // namespace

Simulator simulator_of(const Environment& environment) {
  constexpr std::size_t kEpisodesToJudgeBy = 40;
  const bool discrete = environment.choices > 0;
  if (!environment.reset || !environment.step || environment.states.empty())
    refuse("the environment needs reset, step and the names of its states");
  if (discrete != environment.low.empty() || !std::ranges::equal(environment.low, environment.high, std::less_equal()))
    refuse("the environment needs either a number of choices, or a low and a high limit for each action");
  Simulator simulator{{.name = environment.name,
                       .state_names = environment.states,
                       .observations = environment.observations,
                       .actions = discrete ? environment.choices : environment.low.size(),
                       .discrete = discrete,
                       .action_limit = 0,
                       .make = [&environment] { return std::make_unique<CallersEnvironment>(environment); },
                       .evaluation_episodes = kEpisodesToJudgeBy},
                      {},
                      true};
  for (std::size_t a = 0; a < environment.low.size(); ++a) {
    const Enclosure limits = simulator.action_limits.emplace_back(Enclosure{environment.low[a], environment.high[a]});
    simulator.task.action_limit = std::max(simulator.task.action_limit, limits.magnitude());
  }
  return simulator;
}

}  // namespace lpcheck::api
