#include "frontends/commands/diff/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/phrases.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Enough digits to tell the two apart.
std::string change_text(const ThresholdChange& change) {
  const auto shown = [](const Rational& value, int digits) {
    return value.rounded(std::max(0, digits - 1 - value.decimal_exponent())).to_string();
  };
  const std::string variable = print_name(change.variable);
  int digits = 4;
  if (change.before && change.after) {
    while (shown(*change.before, digits) == shown(*change.after, digits)) ++digits;
    return fmt::format("{}: threshold moved from {} to {}", variable, shown(*change.before, digits),
                       shown(*change.after, digits));
  }
  return fmt::format("{}: threshold {} is {}", variable,
                     shown(change.before.value_or(change.after.value_or(0)), digits), change.before ? "gone" : "new");
}

std::string difference_text(const DiffResult& result, std::size_t old_neuron, std::size_t new_neuron,
                            const NeuronMatch::Difference& difference) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view age, const Program& program, RuleRef rule) {
    parts.push_back(fmt::format("{} {} {}", age, print(program, rule),
                                holds(program.rule(rule).formula, difference.state) ? "holds" : "does not hold"));
  };
  if (difference.old_rule) add("old", result.before.program, {old_neuron, *difference.old_rule});
  if (difference.new_rule) add("new", result.after.program, {new_neuron, *difference.new_rule});
  return fmt::format("at {}, {}{}", print(difference.state), join(parts, " and "),
                     parts.size() == 1 ? " and has no counterpart" : "");
}

void add_match(const DiffResult& result, const NeuronMatch& match, TextTable& table) {
  using Responses = NeuronMatch::Responses;
  const std::string before = match.old_neuron ? print_name(result.before.program.neurons[*match.old_neuron].name) : "-";
  const std::string after = match.new_neuron ? print_name(result.after.program.neurons[*match.new_neuron].name) : "-";
  if (!match.old_neuron || !match.new_neuron) return table.add({before, after, match.old_neuron ? "removed" : "added"});
  if (match.regions == NeuronMatch::Regions::kEquivalent) {
    const char* responses = match.responses == Responses::kSame          ? ""
                            : match.responses == Responses::kSignFlipped ? ", sign flipped"
                                                                         : " in its regions; the \"when\" lines differ";
    return table.add({before, after, std::string("proved equivalent") + responses});
  }
  table.add({before, after, match.difference ? "different" : "undecided within the budget"});
  for (const ThresholdChange& change : match.thresholds) table.add({"", "", "  " + change_text(change)});
  if (match.difference)
    table.add({"", "", "  " + difference_text(result, *match.old_neuron, *match.new_neuron, *match.difference)});
}

Json match_json(const DiffResult& result, const NeuronMatch& match) {
  static constexpr std::array kRegions{"unknown", "equivalent", "different"};
  static constexpr std::array kResponses{"other", "same", "sign_flipped"};
  const Neuron* before = match.old_neuron ? &result.before.program.neurons[*match.old_neuron] : nullptr;
  const Neuron* after = match.new_neuron ? &result.after.program.neurons[*match.new_neuron] : nullptr;
  const auto label = [](const Neuron* neuron, std::optional<std::size_t> rule) {
    return neuron != nullptr && rule ? Json(neuron->rules[*rule].label) : Json();
  };
  Json entry{{"old", before != nullptr ? Json(before->name) : Json()},
             {"new", after != nullptr ? Json(after->name) : Json()},
             {"verdict", before == nullptr  ? "added"
                         : after == nullptr ? "removed"
                                            : kRegions.at(static_cast<std::size_t>(match.regions))},
             {"responses", match.regions == NeuronMatch::Regions::kEquivalent
                               ? Json(kResponses.at(static_cast<std::size_t>(match.responses)))
                               : Json()},
             {"thresholds", json::each(match.thresholds,
                                       [](const ThresholdChange& change) {
                                         return Json{{"variable", change.variable},
                                                     {"old", json::nearest_double(change.before)},
                                                     {"new", json::nearest_double(change.after)}};
                                       })},
             {"old_rule", label(before, match.difference ? match.difference->old_rule : std::nullopt)},
             {"new_rule", label(after, match.difference ? match.difference->new_rule : std::nullopt)}};
  json::add_point(entry, "witness", match.difference ? std::optional(match.difference->state) : std::nullopt);
  return entry;
}

}  // namespace

std::string to_text(const DiffResult& result) {
  TextTable table("lll");
  table.add({"old", "new", ""});
  for (const NeuronMatch& match : result.comparison.matches) add_match(result, match, table);
  std::string text = fmt::format("old {}\nnew {}\n\n{}\n", program_heading(result.before),
                                 program_heading(result.after), table.text());
  if (const Answer& domains = result.comparison.domains_differ; domains.verdict == Verdict::kSat) {
    text += fmt::format("The domains differ: {} is only in the {} one.\n", print(domains.witness),
                        holds(result.before.program.domain(), domains.witness) ? "old" : "new");
  }
  for (std::size_t side = 0; side < 2; ++side) {
    for (const std::string& line : result.own_statements.at(side))
      text += fmt::format("Only in the {} one: {}\n", side == 0 ? "old" : "new", printable(line));
  }
  if (result.status == Status::kPass) return text + "No change: the two programs cut the same regions.\n";
  return text + (result.status == Status::kFail ? "The programs differ.\n"
                                                : "UNDECIDED: the solver ran out of time (raise --timeout).\n");
}

Json to_json(const DiffResult& result) {
  const Answer& domains = result.comparison.domains_differ;
  Json body{{"equivalent", result.status == Status::kUndecided ? Json() : Json(result.status == Status::kPass)},
            {"old", result.before.name},
            {"new", result.after.name},
            {"same_domain", domains.verdict == Verdict::kUnknown ? Json() : Json(domains.verdict == Verdict::kUnsat)}};
  json::add_point(body, "domain_witness",
                  domains.verdict == Verdict::kSat ? std::optional(domains.witness) : std::nullopt);
  body["statements"] = {{"only_old", result.own_statements[0]}, {"only_new", result.own_statements[1]}};
  body["neurons"] =
      json::each(result.comparison.matches, [&](const NeuronMatch& match) { return match_json(result, match); });
  return body;
}

}  // namespace lpcheck
