#include "frontends/jobs/ablate/replay.hpp"

#include <algorithm>
#include <cmath>

#include "grammar/names.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void require_replayable(const PolicyFile& file, const TraceSource& source) {
  if (file.rules) refuse("{} is a policy of rules, which has no neuron to silence", file.name);
  if (sees_images(file.policy)) refuse("{} sees through a camera, so states alone cannot drive it", file.name);
  if (file.policy.graph.is_recurrent() && (source.where || source.files.drop_missing))
    refuse("{} is recurrent, so it must see every step: leave out --where and --drop-missing", file.name);
}

std::optional<std::vector<std::string>> stated_inputs(const NetworkRequest& network, const Program& program,
                                                      const Trace* trace) {
  if (const std::optional<std::string>& given = network.mapping.states)
    return trace != nullptr ? trace->match(*given, "--state") : split_list(*given);
  if (network.mapping.observation) return std::vector<std::string>();
  if (const Task* task = known_task(network.policy.policy)) return task->state_names;
  const bool is_one_input = program.variables().size() == 1 && network.policy.policy.graph.inputs() == 1;
  if (!program.states.empty() || is_one_input) return program.variables();
  return std::nullopt;
}

std::vector<std::optional<std::size_t>> layer_positions(const ProgramFile& file, const Binding& binding) {
  const std::vector<std::string> own = file.program.neuron_names();
  const std::vector<std::string> neurons = numbered_names("z", binding.neurons);
  const std::vector<std::string> actions = numbered_names("a", binding.action_width);
  std::vector<std::optional<std::size_t>> positions;
  for (const std::string& name : own) {
    if (const auto found = std::ranges::find(neurons, name); found != neurons.end()) {
      positions.emplace_back(found - neurons.begin());
    } else if (std::ranges::count(actions, name) > 0) {
      positions.emplace_back();
    }
  }
  if (positions.size() == own.size()) return positions;
  if (own.size() != binding.neurons) {
    refuse("{} has the neurons {}, but layer {} of {} has {}; name the layer that it was extracted from with --layer",
           file.name, abridge(own), quote(binding.layer), binding.policy, abridge(neurons));
  }
  positions.clear();
  for (std::size_t n = 0; n < own.size(); ++n) positions.emplace_back(n);
  return positions;
}

bool makes_choices(const Policy& policy) {
  const Task* task = known_task(policy);
  return (task != nullptr && task->discrete) || policy.graph.nodes()[policy.action].op == Operator::kArgMax;
}

std::vector<double> action_of(const Task* task, std::vector<double> output) {
  for (const double value : output) {
    if (!std::isfinite(value)) refuse("the policy gives {}; check --observation and the states", value);
  }
  return task != nullptr ? task->action_for(std::move(output)) : output;
}

void EpisodeMemories::recall(SilencedCopies& copies, const Batch& batch, std::size_t row, std::size_t episode) {
  const std::span<double> memory = copies.memory();
  if (memory.empty()) return;
  if (current_ != episode) {
    if (current_) leave(*current_, memory);
    current_ = episode;
    const auto [course, is_new] = courses_.try_emplace(episode);
    if (!is_new && course->second.memory.empty())
      refuse("{}: too many episodes are interleaved for a recurrent policy; sort the rows by episode",
             batch.where(row));
    std::ranges::fill(memory, 0);
    std::ranges::copy(course->second.memory, memory.begin());
    if (!is_new) std::erase(kept_, episode);
  }
  if (!has_step_) return;
  std::optional<double>& last_step = courses_[episode].last_step;
  if (last_step >= batch.columns.back()[row])
    refuse("{}: the step goes backwards within an episode, which a recurrent policy cannot follow", batch.where(row));
  last_step = batch.columns.back()[row];
}

void EpisodeMemories::leave(std::size_t episode, std::span<const double> memory) {
  // A trace does not say when an episode is over, and each has a memory for every silenced copy.
  constexpr std::size_t kMostBytesKept = std::size_t{256} << 20U;
  courses_[episode].memory.assign(memory.begin(), memory.end());
  kept_.push_back(episode);
  if (kept_.size() * memory.size_bytes() <= kMostBytesKept) return;
  courses_[kept_.front()].memory = std::vector<double>();
  kept_.pop_front();
}

void ResponseMismatches::compare(SilencedCopies& copies, const std::vector<NamedOutput>& neurons,
                                 const std::vector<std::size_t>& columns, const Batch& batch, std::size_t row) {
  // Far above float32's error and a log's rounding, and far below what other weights or inputs give.
  constexpr double kTolerance = 1e-2;
  for (std::size_t i = 0; i < neurons.size(); ++i) {
    const double recorded = batch.columns[columns[i]][row];
    const double computed = copies.response(neurons[i].position);
    if (std::abs(recorded - computed) <= kTolerance * std::max(1.0, std::abs(recorded))) continue;
    if (steps_++ == 0) {
      first_ = fmt::format("{}: {} is {:.6g} there, but the network gives {:.6g}", batch.where(row),
                           print_name(neurons[i].name), recorded, computed);
    }
    return;
  }
}

void ResponseMismatches::merge(const ResponseMismatches& later) {
  if (steps_ == 0) first_ = later.first_;
  steps_ += later.steps_;
}

void ResponseMismatches::report_to(Binding& binding) const {
  if (steps_ == 0) return;
  binding.cautions.push_back(fmt::format(
      "{}. {} does not reproduce the recorded responses at {}, and the effects are the network's. Check the "
      "weights, --layer, --state and --observation",
      first_, binding.policy, counted(steps_, "step")));
}

}  // namespace lpcheck
