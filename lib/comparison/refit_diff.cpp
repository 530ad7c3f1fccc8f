#include "lib/comparison/refit_diff.hpp"

#include <algorithm>

#include "lib/interpret/calibration.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

auto lacks(const std::vector<std::string>& names) {
  return [&names](const std::string& name) { return std::ranges::count(names, name) == 0; };
}

/// Those that the program was extracted with, in so far as it says.
ExtractionOptions settings_of(const Program& program) {
  const auto number = [&](std::string_view key, double otherwise) {
    const std::optional<Rational> value = meta_number(program.meta, key);
    return value ? value->to_double() : otherwise;
  };
  ExtractionOptions options;
  TreeOptions& tree = options.tree;
  options.relative_alpha = meta_number(program.meta, "relative_alpha").has_value();
  tree.max_depth =
      static_cast<std::size_t>(std::clamp(number("max_depth", static_cast<double>(tree.max_depth)), 0.0, 1e6));
  tree.min_leaf = number("min_leaf", tree.min_leaf);
  tree.alpha = number(options.relative_alpha ? "relative_alpha" : "ccp_alpha", tree.alpha);
  options.validate();
  return options;
}

std::optional<std::size_t> fewest_fitted_steps(const Program& before, const Program& after) {
  std::optional<std::size_t> fewest;
  for (const Program* program : {&before, &after}) {
    const std::optional<Rational> steps = meta_number(program->meta, "steps");
    if (!steps) continue;
    const auto count = static_cast<std::size_t>(std::clamp(steps->to_double(), 1.0, 1e15));
    fewest = std::min(fewest.value_or(count), count);
  }
  return fewest;
}

}  // namespace

RefitColumns refit_columns(const ProgramFile& before, const ProgramFile& after) {
  for (const ProgramFile* file : {&before, &after}) {
    if (is_calibrated(file->program))
      refuse("{} is calibrated, and has no trees to refit; lpcheck monitor tells whether a trace still fits it",
             file->name);
  }
  std::vector<std::string> states = before.program.variables();
  std::ranges::copy_if(after.program.variables(), std::back_inserter(states), lacks(states));
  std::vector<std::string> shared = before.program.neuron_names();
  std::erase_if(shared, lacks(after.program.neuron_names()));
  if (shared.empty())
    refuse("on traces, neurons are matched by name, but {} and {} share none", before.name, after.name);
  if (states.empty()) refuse("{} and {} mention no state, so there is nothing to refit on", before.name, after.name);

  return {states, shared};
}

RefitDiff compare_by_refits(const ProgramFile& before, const ProgramFile& after, const Dataset& data,
                            const Dataset* new_data) {
  const std::vector<std::string>& shared = data.neuron_names;
  RefitDiff diff{.before = before, .after = after, .notes = data.notes};
  std::vector<MeasuredChange> shifts;
  if (new_data != nullptr) {
    diff.notes.insert(diff.notes.end(), new_data->notes.begin(), new_data->notes.end());
    diff.same_states = data.states == new_data->states;
    shifts = compare_responses(before.program, data, *new_data);
    if (!diff.same_states) {
      diff.notes.emplace_back(
          "The traces hold different episodes, which hides a small change, and other conditions can look "
          "like one. lpcheck record NEW_POLICY --trace OLD_TRACE gives the same states.");
    }
  } else {
    diff.notes.emplace_back(
        "One trace shows only whether the rules fit it differently. With the new policy's as "
        "--new-trace, the responses are compared too.");
  }
  const std::vector<RuleChange> fits =
      compare_rule_fits(before.program, after.program, data, settings_of(before.program),
                        fewest_fitted_steps(before.program, after.program));

  using enum NeuronChange::Kind;
  for (std::size_t n = 0; n < shared.size(); ++n) {
    const std::optional<MeasuredChange> shift = shifts.empty() ? std::nullopt : std::optional(shifts[n]);
    const bool is_real = fits[n].r2.is_real() || fits[n].accuracy.is_real() || (shift && shift->is_real());
    diff.neurons.push_back({shared[n], is_real ? kChanged : kWithinNoise, fits[n], shift});
  }
  for (const std::string& name : before.program.neuron_names()) {
    if (lacks(shared)(name)) diff.neurons.push_back({name, kRemoved});
  }
  for (const std::string& name : after.program.neuron_names()) {
    if (lacks(shared)(name)) diff.neurons.push_back({name, kAdded});
  }
  if (std::ranges::count(diff.neurons, kWithinNoise, &NeuronChange::kind) != std::ssize(diff.neurons))
    diff.status = Status::kFail;
  return diff;
}

}  // namespace lpcheck
