#include "frontends/jobs/ablate/action_effects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontends/jobs/ablate/ablate.hpp"
#include "frontends/jobs/ablate/replay.hpp"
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
    mismatches.merge(later.mismatches);
  }

  std::vector<double> responses;
  std::vector<double> actions;
  std::vector<double> squares;
  // By set, then action.
  std::vector<double> shifts;
  std::vector<double> greatest;
  ResponseMismatches mismatches;
};

class EffectPass {
 public:
  EffectPass(const Policy& policy, const ObservationMap& map, const Trace& trace)
      : policy_(policy),
        task_(known_task(policy)),
        is_choice_(makes_choices(policy)),
        split_(policy, map.graph, map.observation),
        trace_(trace),
        states_(map.states.size()),
        columns_(map.states) {
    const std::vector<std::string> names = numbered_names("z", split_.neurons());
    for (std::size_t n = 0; n < names.size(); ++n) {
      if (!trace.has(names[n]) || std::ranges::count(map.states, names[n]) > 0) continue;
      recorded_.push_back({names[n], n});
      recorded_columns_.push_back(columns_.size());
      columns_.push_back(names[n]);
    }
    if (policy.graph.is_recurrent() && trace.has(kStepColumn)) columns_.push_back(kStepColumn);
  }

  [[nodiscard]] std::pair<EffectSums, ScanSummary> run(const SilencedSets& sets) const {
    const EffectSums none(split_.neurons(), is_choice_ ? 1 : split_.outputs(), sets.size());
    EffectSums total = none;
    EpisodeMemories memories(trace_.has(kStepColumn));
    std::optional<SilencedCopies> remembering;
    if (policy_.graph.is_recurrent()) remembering.emplace(split_, sets);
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
  void add_batch(SilencedCopies& copies, EpisodeMemories& memories, const Batch& batch, EffectSums& sums) const {
    copies.load(std::span(batch.columns).first(states_), batch.rows);
    for (const EpisodeRun& run : batch.runs.empty() ? std::vector{EpisodeRun{0, batch.rows, 0}} : batch.runs) {
      for (std::size_t row = run.begin; row < run.end; ++row) {
        memories.recall(copies, batch, row, run.episode);
        copies.step(row);
        sums.mismatches.compare(copies, recorded_, recorded_columns_, batch, row);
        add_step(copies, sums);
      }
    }
  }

  void add_step(SilencedCopies& copies, EffectSums& sums) const {
    for (std::size_t n = 0; n < sums.responses.size(); ++n) sums.responses[n] += copies.response(n);
    const std::vector<double> intact = action_of(task_, copies.intact_output());
    for (std::size_t a = 0; a < intact.size(); ++a) {
      sums.actions[a] += intact[a];
      sums.squares[a] += intact[a] * intact[a];
    }
    for (std::size_t set = 0, at = 0; at < sums.shifts.size(); ++set) {
      const std::vector<double> silenced = action_of(task_, copies.silenced_output(set));
      for (std::size_t a = 0; a < intact.size(); ++a, ++at) {
        const double distance = std::abs(silenced[a] - intact[a]);
        const double shift = is_choice_ ? std::min(distance, 1.0) : distance;
        sums.shifts[at] += shift;
        sums.greatest[at] = std::max(sums.greatest[at], shift);
      }
    }
  }

  const Policy& policy_;
  const Task* task_;
  bool is_choice_;
  SplitPolicy split_;
  const Trace& trace_;
  std::size_t states_;
  /// The states, the responses that the trace has, and for a recurrent policy the step.
  std::vector<std::string> columns_;
  std::vector<NamedOutput> recorded_;
  std::vector<std::size_t> recorded_columns_;
};

bool is_response_or_action(const std::string& column) {
  const std::string name = lower_case(column);
  return name.size() > 1 && (name[0] == 'z' || name[0] == 'a') &&
         name.find_first_not_of("0123456789", 1) == std::string::npos;
}

/// `record` writes the states first, and passes other columns on after the responses.
std::vector<std::string> state_columns(const Trace& trace, std::size_t inputs) {
  std::vector<std::string> states;
  for (const std::string& name : trace.columns()) {
    if (is_response_or_action(name) && states.size() == inputs) break;
    if (!name.empty() && !is_response_or_action(name) && !is_bookkeeping_column(name)) states.push_back(name);
  }
  return states;
}

}  // namespace

BoundInputs bind_to_trace(const NetworkRequest& network, const Program& program, const Trace& trace) {
  const std::optional<std::vector<std::string>> stated = stated_inputs(network, program, &trace);
  return bind_inputs(network.policy, stated ? *stated : state_columns(trace, network.policy.policy.graph.inputs()),
                     network.mapping);
}

ActionEffects action_effects(const PolicyFile& file, const BoundInputs& inputs, const Trace& trace,
                             const EffectRequest& request) {
  const auto members = neuron_sets(request.sets, numbered_names("z", inputs.binding.neurons));
  const EffectPass pass(file.policy, inputs.map, trace);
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
                      scan.dropped_rows, request.at_mean, makes_choices(file.policy)};
  sums.mismatches.report_to(found.binding);
  for (std::size_t a = 0; a < actions; ++a) {
    const double mean = sums.actions[a] / steps;
    found.deviations.push_back(std::sqrt(std::max(0.0, sums.squares[a] / steps - mean * mean)));
  }
  for (std::size_t set = 0; set < sets.size(); ++set) {
    ActionEffects::Ablation& ablation = found.ablations.emplace_back(ActionEffects::Ablation{members[set]});
    for (const Silenced& one : sets[set]) ablation.held_at.push_back(one.value);
    for (std::size_t at = set * actions; at < (set + 1) * actions; ++at) {
      ablation.mean_shift.push_back(sums.shifts[at] / steps);
      ablation.max_shift.push_back(sums.greatest[at]);
    }
    ablation.effect =
        std::reduce(ablation.mean_shift.begin(), ablation.mean_shift.end()) / static_cast<double>(actions);
  }
  std::ranges::stable_sort(found.ablations, std::greater(), &ActionEffects::Ablation::effect);
  return found;
}

}  // namespace lpcheck
