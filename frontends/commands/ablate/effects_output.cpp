#include <fmt/format.h>

#include <algorithm>

#include "frontends/commands/ablate/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/brief.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kAblationsShown = 10;
constexpr std::size_t kActionsShown = 12;
constexpr std::size_t kLeadersShown = 3;

std::vector<std::string> silenced_names(const ActionEffects::Ablation& ablation) {
  std::vector<std::string> names;
  for (const std::size_t neuron : ablation.neurons) names.push_back(fmt::format("z{}", neuron));
  return names;
}

std::string silenced_text(const ActionEffects::Ablation& ablation) {
  const std::vector<std::string> names = silenced_names(ablation);
  return names.size() > 4 ? abridge(names, 3) : join(names, ",");
}

std::string ablations_table(const ActionEffects& found, bool verbose) {
  const bool several = found.deviations.size() > 1;
  TextTable table("lrrl");
  table.add({"silenced", "effect", found.is_choice ? "" : "at most", several ? "moves most" : ""});
  const std::size_t shown = verbose ? found.ablations.size() : std::min(found.ablations.size(), kAblationsShown);
  for (const ActionEffects::Ablation& ablation : std::span(found.ablations).first(shown)) {
    std::vector<std::string> moved;
    for (const std::size_t a : greatest_first(ablation.mean_shift, verbose ? found.deviations.size() : kLeadersShown))
      moved.push_back(fmt::format("a{} {}", a, decimals(ablation.mean_shift[a])));
    table.add({silenced_text(ablation), decimals(ablation.effect),
               found.is_choice ? "" : decimals(std::ranges::max(ablation.max_shift)),
               several ? join(moved, ", ") : ""});
  }
  return table.text() + more_line(found.ablations.size() - shown);
}

std::string actions_table(const ActionEffects& found, bool verbose) {
  TextTable table("lrl");
  table.add({"action", "deviation", "moved most without"});
  const std::size_t shown = verbose ? found.deviations.size() : std::min(found.deviations.size(), kActionsShown);
  for (std::size_t a = 0; a < shown; ++a) {
    std::vector<double> shifts;
    for (const ActionEffects::Ablation& ablation : found.ablations) shifts.push_back(ablation.mean_shift[a]);
    std::vector<std::string> leaders;
    for (const std::size_t set : greatest_first(shifts, kLeadersShown))
      leaders.push_back(silenced_text(found.ablations[set]) + ' ' + decimals(shifts[set]));
    table.add({fmt::format("a{}", a), decimals(found.deviations[a]), join(leaders, ", ")});
  }
  return table.text() + more_line(found.deviations.size() - shown);
}

}  // namespace

std::string to_text(const ActionEffects& found, bool verbose) {
  const std::string dropped =
      found.dropped_rows > 0 ? fmt::format(" ({} left out for a missing value)", counted(found.dropped_rows, "row"))
                             : "";
  return fmt::format(
      "Silencing {} moves the action most, over {} of {}{}\n{}With neurons held at {}; the effect is {}\n\n{}{}\n"
      "The states are the recorded ones. ablate --env shows what the closed loop loses.\n",
      silenced_text(found.ablations.front()), counted(found.steps, "step"), found.trace_name, dropped,
      binding_text(found.binding), found.at_mean ? "their mean" : "zero",
      found.is_choice ? "the share of steps with another choice" : "the mean distance that an action moves",
      ablations_table(found, verbose), found.is_choice ? "" : '\n' + actions_table(found, verbose));
}

Json to_json(const ActionEffects& found) {
  const auto entry = [](const ActionEffects::Ablation& ablation) {
    return Json{{"neurons", silenced_names(ablation)},
                {"held_at", ablation.held_at},
                {"effect", ablation.effect},
                {"mean_shift", ablation.mean_shift},
                {"max_shift", ablation.max_shift}};
  };
  return Json{{"binding", binding_json(found.binding)}, {"steps", found.steps},
              {"dropped_rows", found.dropped_rows},     {"actions", numbered_names("a", found.deviations.size())},
              {"action_deviations", found.deviations},  {"ablations", json::each(found.ablations, entry)}};
}

}  // namespace lpcheck
