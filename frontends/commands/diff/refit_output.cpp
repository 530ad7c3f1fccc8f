#include <fmt/format.h>

#include <algorithm>

#include "frontends/commands/diff/output.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "grammar/names.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

const char* change_name(NeuronChange::Kind kind) {
  switch (kind) {
    case NeuronChange::Kind::kWithinNoise: return "within_noise";
    case NeuronChange::Kind::kChanged: return "changed";
    case NeuronChange::Kind::kAdded: return "added";
    case NeuronChange::Kind::kRemoved: break;
  }
  return "removed";
}

/// How many times its noise the clearest change is.
double clearness(const NeuronChange& neuron) {
  if (!neuron.rules) return std::numeric_limits<double>::infinity();
  const auto ratio = [](const MeasuredChange& change) { return change.size / change.noise; };
  return std::max(
      {ratio(neuron.rules->r2), ratio(neuron.rules->accuracy), neuron.response ? ratio(*neuron.response) : 0});
}

std::string change_reasons(const NeuronChange& neuron) {
  if (!neuron.rules) return change_name(neuron.kind);
  const RuleChange& rules = *neuron.rules;
  std::vector<std::string> reasons;
  if (neuron.response && neuron.response->is_real())
    reasons.push_back(fmt::format("its response moved by {:.2f} deviations (noise {:.2f})", neuron.response->size,
                                  neuron.response->noise));
  if (rules.r2.is_real())
    reasons.push_back(
        fmt::format("r2 {:.2f} to {:.2f} (noise {:.2f})", rules.before.r2, rules.after.r2, rules.r2.noise));
  if (rules.accuracy.is_real()) {
    reasons.push_back(fmt::format("accuracy {:.2f} to {:.2f} (noise {:.2f})", rules.before.accuracy,
                                  rules.after.accuracy, rules.accuracy.noise));
  }
  return join(reasons, "; ");
}

Json neuron_change_json(const NeuronChange& neuron) {
  const auto measure = [&](double RuleQuality::*quality, MeasuredChange RuleChange::*change) {
    if (!neuron.rules) return Json();
    const RuleChange& rules = *neuron.rules;
    return Json{{"old", rules.before.*quality}, {"new", rules.after.*quality}, {"noise", (rules.*change).noise}};
  };
  return {{"old", neuron.kind == NeuronChange::Kind::kAdded ? Json() : Json(neuron.name)},
          {"new", neuron.kind == NeuronChange::Kind::kRemoved ? Json() : Json(neuron.name)},
          {"verdict", change_name(neuron.kind)},
          {"r2", measure(&RuleQuality::r2, &RuleChange::r2)},
          {"accuracy", measure(&RuleQuality::accuracy, &RuleChange::accuracy)},
          {"response_shift",
           neuron.response ? Json{{"size", neuron.response->size}, {"noise", neuron.response->noise}} : Json()}};
}

std::vector<NeuronChange> real_changes(const RefitDiff& diff) {
  std::vector<NeuronChange> changed = diff.neurons;
  std::erase_if(changed, [](const NeuronChange& neuron) { return neuron.kind == NeuronChange::Kind::kWithinNoise; });
  std::ranges::stable_sort(changed, std::greater(), clearness);
  return changed;
}

}  // namespace

std::string verdict_sentence(const RefitDiff& diff) {
  const std::size_t changed = real_changes(diff).size();
  return fmt::format("{} of {} changed by more than the noise of refitting",
                     changed == 0 ? "none" : with_commas(changed), counted(diff.neurons.size(), "neuron"));
}

std::string to_text(const RefitDiff& diff) {
  constexpr std::size_t kMostChangesShown = 12;
  const std::vector<NeuronChange> changed = real_changes(diff);
  std::string text;
  if (!changed.empty()) {
    TextTable table("ll");
    for (const NeuronChange& neuron : std::span(changed).first(std::min(changed.size(), kMostChangesShown)))
      table.add({print_name(neuron.name), change_reasons(neuron)});
    if (changed.size() > kMostChangesShown)
      table.add({"", fmt::format("and {} more, in the JSON", changed.size() - kMostChangesShown)});
    text += '\n' + table.text();
  }
  TextTable sources("ll");
  sources.add({"old", fmt::format("{}, on {}", diff.before.name, diff.traces.front())});
  sources.add({"new", fmt::format("{}, on {}{}", diff.after.name, diff.traces.back(),
                                  diff.same_states ? ", which has the same states" : "")});
  return text + '\n' + sources.text() + notes_text(diff.notes);
}

Json to_json(const RefitDiff& diff) {
  return Json{{"old", diff.before.name},
              {"new", diff.after.name},
              {"traces", diff.traces},
              {"same_states", diff.same_states},
              {"changed", real_changes(diff).size()},
              {"neurons", json::each(diff.neurons, neuron_change_json)},
              {"notes", diff.notes}};
}

}  // namespace lpcheck
