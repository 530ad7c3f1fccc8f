#include "frontends/report/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "frontends/io/stored_path.hpp"
#include "frontends/report/escaping.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

template <typename Item>
void append_new(std::vector<Item>& all, std::span<const Item> more) {
  for (const Item& item : more) {
    if (std::ranges::count(all, item) == 0) all.push_back(item);
  }
}

std::string open_assumptions_text(const Document& document) {
  const std::vector<Assumption> open = open_among(document.assumptions);
  if (open.empty()) return "";
  std::string text = document.judges
                         ? "Open assumptions (nothing passes until they are settled)\n"
                         : "Open assumptions (nothing that rests on this will pass until they are settled)\n";
  for (const Assumption& each : open) text += "  " + each.message + '\n';
  return text;
}

Json assumption_json(const Assumption& assumption) {
  return {{"kind", name_of(assumption.kind)},
          {"message", assumption.message},
          {"flag", assumption.flag},
          {"settled", assumption.settled}};
}

}  // namespace

void Document::rest_on(std::span<const Assumption> assumed) {
  append_new(assumptions, assumed);
  if (judges && !open_among(assumptions).empty()) status = worse(status, Status::kUndecided);
}

void Document::name_simulator(const SimulatorVersion& version) {
  simulator = version;
  std::vector<std::string> options;
  for (const auto& [name, value] : version.options) {
    const std::string shown = std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
    if (shown != "0") options.push_back(name + ' ' + shown);
  }
  append_new<std::string>(notes, std::array{fmt::format("Simulated in {} {}, with {}.", version.name, version.version,
                                                        join(options, ", "))});
}

void Document::include(const Document& part) {
  status = worse(status, part.status);
  checks.insert(checks.end(), part.checks.begin(), part.checks.end());
  remarks.insert(remarks.end(), part.remarks.begin(), part.remarks.end());
  tables.insert(tables.end(), part.tables.begin(), part.tables.end());
  for (const AlertKind& kind : part.alert_kinds) {
    if (std::ranges::count(alert_kinds, kind.id, &AlertKind::id) == 0) alert_kinds.push_back(kind);
  }
  append_new<std::string>(notes, part.notes);
  append_new<std::string>(warnings, part.warnings);
  rest_on(part.assumptions);
}

std::string Document::headline() const {
  const std::size_t open = open_among(assumptions).size();
  if (open == 0 || !judges) return verdict;
  return fmt::format("{}{}{} {} open", verdict, verdict.empty() ? "" : "; ", counted(open, "assumption"),
                     open == 1 ? "is" : "are");
}

std::vector<Check> Document::all_checks() const {
  std::vector<Check> all = checks;
  Check assumed{"assumptions", Status::kUndecided};
  for (const Assumption& open : open_among(assumptions))
    assumed.findings.push_back({"assumption", true, open.message, std::string(name_of(open.kind)), {subject}});
  if (!assumed.findings.empty()) all.push_back(assumed);
  if (std::ranges::count(all, status, &Check::status) == 0)
    all.push_back({"verdict", status, verdict.empty() ? split(text({}), '\n').front() : verdict, {subject}});
  return all;
}

std::vector<std::string> lines_of(const Check& check) {
  const auto placed = [](const FileLine& place, const std::string& text) {
    return place.line > 0 ? fmt::format("{}:{}: {}", place.path, place.line, text) : text;
  };
  std::vector<std::string> lines;
  if (!check.verdict.empty()) {
    lines.push_back(
        placed(check.place, fmt::format("{} is {}: {}", printable(check.name), check.verdict, check.reason)));
  } else if (!check.reason.empty()) {
    lines.push_back(check.reason);
  }
  for (const Alert& finding : check.findings)
    lines.push_back(placed(finding.place, finding.message) + (finding.is_error ? "" : " (allowed)"));
  lines.insert(lines.end(), check.details.begin(), check.details.end());
  return lines;
}

std::string to_text(const Document& document, TextStyle style) {
  std::string body = document.text(style) + notes_text(document.notes);
  const std::string open = open_assumptions_text(document);
  if (!document.judges) return open.empty() ? body : body + '\n' + open;
  const std::string headline = document.headline();
  if (headline.empty()) return body;
  const std::string verdict = fmt::format("{}: {}\n", status_badge(document.status, style.colour), headline);
  if (open.empty()) return verdict + body;
  return fmt::format("{}\n{}{}{}", verdict, open, body.starts_with('\n') ? "" : "\n", body);
}

Json json_value(const Document& document) {
  Json whole{{"schema_version", 1}, {"status", status_name(document.status)}};
  whole.update(document.json());
  if (const std::optional<SimulatorVersion>& simulator = document.simulator) {
    whole["simulator"] = {{"name", simulator->name}, {"version", simulator->version}};
    for (const auto& [name, value] : simulator->options)
      whole["simulator"]["options"][name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  whole["assumptions"] = json::each(document.assumptions, assumption_json);
  return whole;
}

void make_storable(const Document& document, Json& value) {
  if (value.is_string()) {
    value = with_stored_paths(value.get<std::string>(), document.paths);
  } else if (value.is_structured()) {
    for (Json& part : value) make_storable(document, part);
  }
}

std::string to_json(const Document& document, bool is_stored) {
  Json whole = json_value(document);
  if (is_stored) make_storable(document, whole);
  return escape_json_controls(whole.dump(2, ' ', false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace lpcheck
