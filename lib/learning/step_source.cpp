#include "lib/learning/step_source.hpp"

#include <algorithm>

#include "lib/metrics/bootstrap.hpp"
#include "lib/model/runner.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kTraceParts = 5;
/// More would cost memory and teach nothing new.
constexpr std::size_t kMostTraceSteps = 500'000;

}  // namespace

StepSource::StepSource(Task simulator, Binding binding, std::size_t episodes, std::uint64_t seed)
    : simulator_(std::move(simulator)),
      episodes_(episodes),
      seed_(seed),
      name_(simulator_->name),
      state_names_(simulator_->state_names),
      binding_(std::move(binding)) {
  if (!simulator_->has_rewards) notes_.emplace_back(kReturnWithoutRewards);
}

StepSource::StepSource(const Trace& trace, const BoundInputs& policy)
    : name_(trace.name()), state_names_(policy.states), binding_(policy.binding), observation_(policy.text) {
  Steps all = states_of(trace, state_names_, notes_, Thinning::kEven);
  if (all.size() < 10 * kTraceParts)
    refuse("{} has {}, too few to learn from and to test on", name_, counted(all.size(), "step"));
  all.observations = evaluate_slots(policy.observer, slots_of_node(policy.observer, policy.observation), all.states);

  const bool has_episodes = std::ranges::max(all.episodes) + 1 >= kTraceParts;
  if (!has_episodes)
    notes_.push_back(
        fmt::format("{} has fewer than {} episodes, so stretches of its steps are held out.", name_, kTraceParts));
  for (std::size_t row = 0; row < all.size(); ++row) {
    const std::size_t unit = has_episodes ? all.episodes[row] : row * 4 * kTraceParts / all.size();
    const std::size_t fifth = unit % kTraceParts;
    Steps& part = parts_.at(fifth < 3 ? 0 : fifth - 2);
    part.states.push_back(std::move(all.states[row]));
    part.observations.push_back(std::move(all.observations[row]));
    part.episodes.push_back(unit);
  }
  if (std::ranges::any_of(parts_, [](const Steps& part) { return part.size() == 0; }))
    refuse("{} has too few episodes with steps to hold some out", name_);
}

/// The report's episodes are those that `run` records with this seed.
EpisodePlan StepSource::plan(Use use, std::size_t round) const {
  constexpr std::uint64_t kOwnSeeds = std::uint64_t{1} << 63U;
  switch (use) {
    case Use::kTraining: return {episodes_, (seed_ ^ kOwnSeeds) + ((round + 1) << 32U)};
    case Use::kScreening: return {std::min<std::size_t>(episodes_, 8), seed_ ^ kOwnSeeds};
    case Use::kChoosing: return {episodes_, seed_ ^ kOwnSeeds};
    case Use::kFittingRules: return {episodes_, seed_};
    case Use::kReporting: break;
  }
  return {episodes_, seed_ + 1};
}

const Steps& StepSource::recorded(Use use) const {
  return parts_.at(use == Use::kTraining ? 0 : use == Use::kReporting ? 2 : 1);
}

double mean_return_of(const std::vector<double>& returns) { return mean_of(returns, std::nullopt).value.value_or(0); }

Steps states_of(const Trace& trace, const std::vector<std::string>& names, std::vector<std::string>& notes,
                Thinning thinning) {
  Steps steps;
  std::uint64_t stride = 1;
  const auto add = [&](const Batch& batch, std::size_t row, std::size_t episode) {
    if ((batch.first_step + row) % stride != 0 || steps.size() == kMostTraceSteps) return;
    std::vector<double>& state = steps.states.emplace_back();
    for (const std::vector<double>& column : batch.columns) state.push_back(column[row]);
    steps.observations.emplace_back();
    steps.episodes.push_back(episode);
    if (steps.size() < kMostTraceSteps || thinning == Thinning::kKeepFirst) return;
    steps = steps.thinned_to(kMostTraceSteps / 2);
    stride *= 2;
  };
  notes = trace
              .scan({.columns = names},
                    [&](const Batch& batch) {
                      return [&] {
                        for (const EpisodeRun& run : episode_runs(batch)) {
                          for (std::size_t row = run.begin; row < run.end; ++row) add(batch, row, run.episode);
                        }
                      };
                    })
              .notes;
  return steps;
}

std::shared_ptr<Table> as_table(const std::string& name, std::vector<std::string> state_names, const Steps& steps,
                                const Rows& responses, std::string_view prefix) {
  std::vector<std::string> names = std::move(state_names);
  std::ranges::copy(numbered_names(prefix, responses.empty() ? 0 : responses.front().size()),
                    std::back_inserter(names));
  names.push_back(kEpisodeColumn);
  Rows columns(names.size());
  for (std::size_t row = 0; row < steps.size(); ++row) {
    auto column = columns.begin();
    for (const double value : steps.states[row]) (column++)->push_back(value);
    for (std::size_t n = 0; !responses.empty() && n < responses[row].size(); ++n)
      (column++)->push_back(responses[row][n]);
    column->push_back(static_cast<double>(steps.episodes[row]));
  }
  return std::make_shared<MemoryTable>(name, std::move(names), std::move(columns));
}

}  // namespace lpcheck
