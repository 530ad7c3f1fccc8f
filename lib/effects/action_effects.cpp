#include "lib/effects/action_effects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/model/runner.hpp"
#include "lib/policy/silencing.hpp"
#include "lib/support/error.hpp"
#include "lib/support/simd.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using SilencedSets = std::vector<std::vector<Silenced>>;

/// Over some of a trace's steps.
struct EffectSums {
  EffectSums(std::size_t neurons, std::size_t width, std::size_t sets)
      : responses(neurons), actions(width), squares(width), shifts(sets * width), greatest(sets * width) {}

  void merge(const EffectSums& later) {
    for (const auto part : {&EffectSums::responses, &EffectSums::actions, &EffectSums::squares, &EffectSums::shifts})
      std::ranges::transform(this->*part, later.*part, (this->*part).begin(), std::plus());
    std::ranges::transform(greatest, later.greatest, greatest.begin(), std::ranges::max);
  }

  std::vector<double> responses;
  std::vector<double> actions;
  std::vector<double> squares;
  // By action, then set.
  std::vector<double> shifts;
  std::vector<double> greatest;
};

class EffectPass {
 public:
  EffectPass(const BoundPolicy& policy, const Trace& trace)
      : policy_(policy),
        split_(*policy.policy, policy.observer, policy.observation),
        trace_(trace),
        columns_(policy.states) {
    if (policy.is_recurrent() && trace.has(kStepColumn)) step_ = place_columns({&kStepColumn, 1}, columns_).front();
  }

  [[nodiscard]] std::pair<EffectSums, ScanSummary> run(const SilencedSets& sets) const {
    const EffectSums none(split_.neurons(), policy_.action_width(), sets.size());
    EffectSums total = none;
    EpisodeFollower memories;
    std::optional<SilencedCopies> remembering;
    if (policy_.is_recurrent()) remembering.emplace(split_, sets);
    const ScanSummary scan = trace_.scan({columns_}, [&](const Batch& batch) -> std::function<void()> {
      // Only steps that share no memory can be run out of order.
      if (remembering) return [&] { add_batch(*remembering, memories, batch, total); };
      SilencedCopies copies(split_, sets);
      EffectSums sums = none;
      add_batch(copies, memories, batch, sums);
      return [&total, sums = std::move(sums)] { total.merge(sums); };
    });
    return {total, scan};
  }

 private:
  void add_batch(SilencedCopies& copies, EpisodeFollower& memories, const Batch& batch, EffectSums& sums) const {
    copies.load(std::span(batch.columns).first(policy_.states.size()), batch.rows);
    std::vector<double> actions;
    for (const EpisodeRun& run : episode_runs(batch)) {
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if (policy_.is_recurrent()) {
          memories.enter(run.episode, step_ ? std::optional(batch.columns[*step_][row]) : std::nullopt, copies.memory(),
                         [&] { return batch.where(row); });
        }
        copies.step(row);
        add_step(copies, actions, sums);
      }
    }
  }

  void add_step(SilencedCopies& copies, std::vector<double>& actions, EffectSums& sums) const {
    for (std::size_t n = 0; n < sums.responses.size(); ++n) sums.responses[n] += copies.response(n);
    const std::span<const double> outputs = copies.outputs();
    const std::size_t lanes = outputs.size() / split_.outputs();
    actions.assign(outputs.begin(), outputs.end());
    policy_.to_actions(actions, lanes);
    for (std::size_t a = 0; a < sums.actions.size(); ++a) {
      const double intact = actions[a * lanes];
      sums.actions[a] += intact;
      sums.squares[a] += intact * intact;
      with_widest_vectors([intact, sets = lanes - 1, most = most_shift_, silenced = actions.data() + a * lanes + 1,
                           shifts = sums.shifts.data() + a * (lanes - 1),
                           greatest = sums.greatest.data() + a * (lanes - 1)] {
        for (std::size_t set = 0; set < sets; ++set) {
          const double shift = std::min(std::abs(silenced[set] - intact), most);
          shifts[set] += shift;
          greatest[set] = std::max(greatest[set], shift);
        }
      });
    }
  }

  const BoundPolicy& policy_;
  /// Another choice counts as 1.
  double most_shift_ = policy_.makes_choices() ? 1 : HUGE_VAL;
  SplitPolicy split_;
  const Trace& trace_;
  /// The states come first.
  std::vector<std::string> columns_;
  std::optional<std::size_t> step_;
};

}  // namespace

void require_neurons_to_silence(const PolicyFile& file) {
  if (file.rules) refuse("{} is a policy of rules, which has no neuron to silence", file.name);
}

ActionEffects action_effects(const BoundInputs& inputs, const Trace& trace, const EffectRequest& request) {
  const auto members = neuron_sets(request.sets, numbered_names("z", inputs.binding.neurons));
  const EffectPass pass(inputs, trace);
  std::vector<double> held_at(inputs.binding.neurons);
  if (request.at_mean) {
    const auto [intact, scan] = pass.run({});
    for (std::size_t n = 0; n < held_at.size(); ++n) held_at[n] = intact.responses[n] / static_cast<double>(scan.steps);
  }
  SilencedSets sets(members.size());
  for (std::size_t set = 0; set < sets.size(); ++set) {
    for (const std::size_t neuron : members[set]) sets[set].push_back({neuron, held_at[neuron]});
  }

  const auto [sums, scan] = pass.run(sets);
  const auto steps = static_cast<double>(scan.steps);
  const std::size_t actions = sums.actions.size();
  ActionEffects found{inputs.binding,    trace.name(),    scan.steps,
                      scan.dropped_rows, request.at_mean, inputs.makes_choices()};

  for (std::size_t a = 0; a < actions; ++a) {
    const double mean = sums.actions[a] / steps;
    found.deviations.push_back(std::sqrt(std::max(0.0, sums.squares[a] / steps - mean * mean)));
  }
  for (std::size_t set = 0; set < sets.size(); ++set) {
    ActionEffects::Ablation& ablation = found.ablations.emplace_back(ActionEffects::Ablation{members[set]});
    for (const Silenced& one : sets[set]) ablation.held_at.push_back(one.value);
    for (std::size_t at = set; at < sums.shifts.size(); at += sets.size()) {
      ablation.mean_shift.push_back(sums.shifts[at] / steps);
      ablation.max_shift.push_back(sums.greatest[at]);
    }
    ablation.effect =
        std::reduce(ablation.mean_shift.begin(), ablation.mean_shift.end()) / static_cast<double>(actions);
  }
  std::ranges::stable_sort(found.ablations, std::greater(), &ActionEffects::Ablation::effect);
  return found;
}

std::vector<std::vector<std::size_t>> neuron_sets(const std::vector<std::string>& lists,
                                                  const std::vector<std::string>& names) {
  std::vector<std::vector<std::size_t>> sets;
  for (const std::string& list : lists.empty() ? names : lists) {
    std::vector<std::size_t>& members = sets.emplace_back();
    for (const std::string& written : split_list(list)) {
      const auto found = std::ranges::find(names, written);
      if (found == names.end()) refuse("unknown neuron {}{}", quote(written), suggestion(written, names));
      members.push_back(static_cast<std::size_t>(found - names.begin()));
    }
  }
  return sets;
}

}  // namespace lpcheck
