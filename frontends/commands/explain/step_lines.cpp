#include "frontends/commands/explain/step_lines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "frontends/formats/traces/csv_writer.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string listed(const RuleSet& rules, const std::vector<std::string>& names, std::string_view separator) {
  std::string text;
  for (const RuleNumber rule : rules) text.append(text.empty() ? "" : separator).append(names[rule]);
  return text;
}

std::string_view truth_text(std::optional<bool> value, std::string_view none) {
  if (!value) return none;
  return *value ? "true" : "false";
}

/// Printed formulas are valid UTF-8 without control characters, so most need no escape at all.
void append_json_formula(std::string& out, const std::string* text) {
  if (text == nullptr) {
    out += "null";
  } else if (text->find('"') == std::string::npos) {
    out.append("\"").append(*text).append("\"");
  } else {
    out += quote(*text);
  }
}

}  // namespace

StepLines::StepLines(const Program& program, Format format, bool resolving)
    : format_(format), resolving_(resolving), neuron_names_(program.neuron_names()) {
  for (const std::string& name : neuron_names_) json_keys_.push_back(quote(name) + ':');
  for (const RuleRef ref : program.rule_refs()) {
    const bool json = format == Format::kJson;
    neuron_of_.push_back(ref.neuron);
    labels_.push_back(json ? quote(program.rule(ref).label) : "");
    if (!json) append_csv_cell(labels_.back(), program.rule(ref).label);
    rule_names_.push_back(json ? quote(print(program, ref)) : print(program, ref));
    owners_.push_back(json ? quote(neuron_names_[ref.neuron]) : print_name(neuron_names_[ref.neuron]));
  }
}

void StepLines::append(const StepExplanation& step, std::string& out) {
  if (format_ == Format::kJson) return append_json(step, out);
  if (!std::exchange(started_, true)) out += csv_header(step);
  append_csv(step, out);
}

std::string StepLines::csv_header(const StepExplanation& first) const {
  std::vector<std::string> names{"row"};
  if (first.episode) names.push_back(kEpisodeColumn);
  if (first.step) names.push_back(kStepColumn);
  const auto first_neuron = static_cast<std::ptrdiff_t>(names.size());
  names.insert(names.end(), {"verdict", "joint", "conflict", "core"});
  if (resolving_) names.emplace_back("dropped");
  if (first.contains_state) names.insert(names.end(), {"culprits", "contains_state"});
  if (first.driven) {
    std::ranges::copy(numbered_names("a", first.driven->action.size()), std::back_inserter(names));
    names.emplace_back("drivers");
  }
  names.emplace_back("conflicting_pairs");
  if (resolving_) names.emplace_back("proved_best");
  // Scripts find our own columns by name, so a neuron that shares one gives way.
  const std::set<std::string> own(names.begin(), names.end());
  std::vector<std::string> neurons = neuron_names_;
  for (std::string& neuron : neurons) {
    if (!own.contains(neuron)) continue;
    while (std::ranges::count(neuron_names_, neuron) > 0) neuron.insert(0, "neuron ");
  }
  names.insert(names.begin() + first_neuron, neurons.begin(), neurons.end());
  return csv_line(names);
}

void StepLines::append_csv(const StepExplanation& step, std::string& out) const {
  const auto cell = [&](std::string_view text) { append_csv_cell(out += ',', text); };
  // A formula such as `-1 < x` would be run by a spreadsheet. In parentheses it is text, and still a valid query.
  const auto formula = [&](const std::string& text) { text.starts_with('-') ? cell("(" + text + ")") : cell(text); };
  const Explanation& found = step.explanation;
  out += fmt::format_int(step.row).c_str();
  if (step.episode) cell(*step.episode);
  if (step.step) fmt::format_to(std::back_inserter(out), ",{}", *step.step);
  auto rule = step.rules.begin();
  for (std::size_t n = 0; n < neuron_names_.size(); ++n) {
    out += ',';
    if (rule != step.rules.end() && neuron_of_[*rule] == n) out += labels_[*rule++];
  }
  cell(found.word());
  found.joint ? formula(found.joint->text) : cell("");
  cell(found.clash ? listed(found.clash->rules, rule_names_, " ") : "");
  found.clash ? formula(found.clash->text) : cell("");
  if (resolving_) cell(found.joint ? listed(found.joint->dropped, rule_names_, " ") : "");
  if (step.contains_state) {
    cell(listed(step.culprits, owners_, " "));
    cell(truth_text(step.contains_state, ""));
  }
  if (step.driven) {
    fmt::format_to(std::back_inserter(out), ",{}", fmt::join(step.driven->action, ","));
    std::vector<std::string> drivers;
    for (const DrivenAction::Driver& driver : step.driven->drivers) {
      const std::optional<RuleNumber> inferred = rule_of(step, driver);
      drivers.push_back(inferred ? rule_names_[*inferred] : print_name(driver.name));
    }
    cell(join(drivers, " "));
  }
  out.append(",").append(fmt::format_int(step.conflicting_pairs).c_str());
  if (resolving_) cell(truth_text(found.proved_best(), ""));
  out += '\n';
}

std::optional<RuleNumber> StepLines::rule_of(const StepExplanation& step, const DrivenAction::Driver& driver) const {
  const auto found =
      std::ranges::find_if(step.rules, [&](RuleNumber rule) { return neuron_of_[rule] == driver.neuron; });
  return found == step.rules.end() ? std::nullopt : std::optional(*found);
}

void StepLines::append_json_drivers(const StepExplanation& step, const DrivenAction& driven, std::string& out) const {
  std::vector<std::string> drivers;
  for (const DrivenAction::Driver& driver : driven.drivers) {
    const std::optional<RuleNumber> rule = rule_of(step, driver);
    drivers.push_back(fmt::format(R"({{"neuron":{},"rule":{},"effect":{},"shifts":[{}]}})", quote(driver.name),
                                  rule ? labels_[*rule] : "null", driver.effect, fmt::join(driver.shifts, ",")));
  }
  fmt::format_to(std::back_inserter(out), R"(,"action":[{}],"drivers":[{}])", fmt::join(driven.action, ","),
                 join(drivers, ","));
}

void StepLines::append_json(const StepExplanation& step, std::string& out) const {
  const Explanation& found = step.explanation;
  fmt::format_to(std::back_inserter(out), R"({{"schema_version":1,"row":{},"episode":{},"step":{},"rules":{{)",
                 step.row, step.episode ? quote(*step.episode) : "null",
                 step.step ? fmt::format("{}", *step.step) : "null");
  auto rule = step.rules.begin();
  for (std::size_t n = 0; n < json_keys_.size(); ++n) {
    out.append(n > 0 ? "," : "").append(json_keys_[n]);
    out += rule != step.rules.end() && neuron_of_[*rule] == n ? std::string_view(labels_[*rule++]) : "null";
  }
  out.append(R"(},"verdict":")").append(found.word()).append(R"(","joint":)");
  append_json_formula(out, found.joint ? &found.joint->text : nullptr);
  out.append(R"(,"conflict":[)")
      .append(found.clash ? listed(found.clash->rules, rule_names_, ",") : "")
      .append(R"(],"core":)");
  append_json_formula(out, found.clash ? &found.clash->text : nullptr);
  out.append(R"(,"dropped":[)").append(found.joint ? listed(found.joint->dropped, rule_names_, ",") : "").append("],");
  if (step.contains_state) {
    out.append(R"("culprits":[)").append(listed(step.culprits, owners_, ",")).append("]");
  } else {
    out += R"("culprits":null)";
  }
  out.append(R"(,"contains_state":)").append(truth_text(step.contains_state, "null"));
  if (step.driven) append_json_drivers(step, *step.driven, out);
  out.append(R"(,"conflicting_pairs":)").append(fmt::format_int(step.conflicting_pairs).c_str());
  out.append(R"(,"proved_best":)").append(truth_text(found.proved_best(), "null")).append("}\n");
}

}  // namespace lpcheck
