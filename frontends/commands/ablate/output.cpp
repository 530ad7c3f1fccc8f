#include "frontends/commands/ablate/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontends/report/binding.hpp"
#include "frontends/report/brief.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/phrases.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

const std::vector<Rule>& rules_named(const Program& program, const std::string& neuron) {
  return std::ranges::find(program.neurons, neuron, &Neuron::name)->rules;
}

/// All of a narrow layer's, in their order. Of a wide one's, the few that lose the most.
std::vector<AblateResult::Ablation> costliest(std::vector<AblateResult::Ablation> ablations) {
  constexpr std::size_t kMostUnranked = 20;
  constexpr std::size_t kRankedShown = 6;
  if (ablations.size() <= kMostUnranked) return ablations;
  std::ranges::stable_sort(ablations, {}, [](const AblateResult::Ablation& one) { return one.change.value; });
  ablations.resize(kRankedShown);
  return ablations;
}

}  // namespace

std::string to_text(const AblateResult& result, bool verbose) {
  const ReadableThresholds readable(result.program);
  TextTable table(result.intact_failures ? "lrrrrl" : "lrrrl");
  const int places = return_places(result.intact_return.value, 1);
  std::vector<std::string> header{"silenced", "return", "change", "95% interval", "rules"};
  if (result.intact_failures) header.insert(header.end() - 1, "failures");
  table.add(header);
  const std::vector<AblateResult::Ablation> shown = verbose ? result.ablations : costliest(result.ablations);
  for (const AblateResult::Ablation& ablation : shown) {
    std::vector<std::string> row{join(ablation.neurons, ","), decimals(ablation.mean_return.value, places),
                                 fmt::format("{:+.{}f}", ablation.change.value.value_or(0), places),
                                 interval_text(ablation.change, places)};
    if (result.intact_failures) row.push_back(with_commas(ablation.failures));
    for (const std::string& neuron : ablation.neurons) {
      for (const Rule& rule : rules_named(result.program, neuron)) {
        row.push_back(fmt::format("{}[{}]: {}", neuron, printable(rule.label), print(readable(rule.formula))));
        table.add(std::exchange(row, std::vector<std::string>(header.size() - 1)));
      }
    }
    if (!row.front().empty()) table.add(row);
  }
  return fmt::format(
      "{} in {}, {}: mean return {}\n{}With neurons held at {}, from the same starts\n\n{}\nSimple rules do not make a "
      "neuron removable; only the change in return does.\n",
      result.binding.policy, result.task, counted(result.episodes, "episode"),
      with_interval(result.intact_return) +
          (result.intact_failures ? ", " + counted(*result.intact_failures, "failure") : ""),
      binding_text(result.binding), result.at_mean ? "their mean" : "zero",
      table.text() + more_line(result.ablations.size() - shown.size()));
}

Json to_json(const AblateResult& result) {
  const auto entry = [&](const AblateResult::Ablation& ablation) {
    Json rules = Json::object();
    for (const std::string& neuron : ablation.neurons) {
      for (const Rule& rule : rules_named(result.program, neuron)) rules[neuron][rule.label] = print(rule.formula);
    }
    return Json{{"neurons", ablation.neurons},
                {"held_at", ablation.held_at},
                {"return", json::or_null(ablation.mean_return.value)},
                {"change", json::or_null(ablation.change.value)},
                {"change_interval", json::range(ablation.change.interval)},
                {"failures", result.intact_failures ? Json(ablation.failures) : Json()},
                {"rules", rules}};
  };
  return Json{{"environment", result.task},
              {"binding", binding_json(result.binding)},
              {"episodes", result.episodes},
              {"return", json::or_null(result.intact_return.value)},
              {"return_interval", json::range(result.intact_return.interval)},
              {"failures", json::or_null(result.intact_failures)},
              {"ablations", json::each(result.ablations, entry)}};
}

}  // namespace lpcheck
