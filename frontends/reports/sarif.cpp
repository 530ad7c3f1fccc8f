#include <fmt/core.h>

#include <cctype>

#include "frontends/reports/ci_formats.hpp"
#include "frontends/reports/json_values.hpp"
#include "frontends/reports/phrases.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using json_values::Json;

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path.substr(path.starts_with("./") ? 2 : 0)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// In SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder.
Json sarif_message(const std::string& text) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{' || text[i] == '}') escaped += text[i];
    if (text.compare(i, 2, "](") == 0) escaped += '\\';
    escaped += text[i];
  }
  return {{"text", escaped}};
}

class SarifResults {
 public:
  explicit SarifResults(const ProgramFile& file) : uri_(uri_of(file.name)) {}

  void add(std::string_view rule, std::string_view level, const std::string& message, std::size_t line,
           const std::optional<Core>& core = {}) {
    Json related = Json::array();
    for (const Clause& clause : core.value_or(Core())) {
      related.push_back(location(clause.line));
      related.back()["id"] = related.size();
    }
    results.push_back({{"ruleId", rule},
                       {"level", level},
                       {"message", sarif_message(message)},
                       {"locations", Json::array({location(line)})},
                       {"relatedLocations", related}});
  }

  Json results = Json::array();

 private:
  /// What concerns the whole program is placed on its first line, since viewers drop results without one.
  [[nodiscard]] Json location(std::size_t line) const {
    return {{"physicalLocation",
             {{"artifactLocation", {{"uri", uri_}}}, {"region", {{"startLine", std::max<std::size_t>(line, 1)}}}}}};
  }

  std::string uri_;
};

Json sarif_rules() {
  Json rules = Json::array();
  const auto add = [&](std::string_view id, const std::string& meaning) {
    rules.push_back({{"id", id}, {"shortDescription", {{"text", meaning}}}});
  };
  for (const FindingKind& kind : kFindingKinds) add(kind.name, std::string(kind.meaning));
  for (const GateInfo& gate : kGates) add(gate.name, fmt::format("The {} is beyond its limit", gate.measure));
  add("conflict", "Rules that cannot all hold were inferred together");
  add("undecided", "The solver left a question open");
  add("note", "Something to know about the result");
  return rules;
}

}  // namespace

std::string to_sarif(const CheckResult& result, std::string_view version) {
  const Program& program = result.file.program;
  SarifResults found(result.file);
  for (const Finding& finding : result.findings)
    found.add(finding.kind, finding.allowed ? "note" : "error", finding.message, finding.line, finding.core);
  for (const GateResult& gate : result.gates) {
    if (gate.status != Status::kPass) found.add(info(gate.gate).name, "error", gate.message, 0);
  }
  if (result.undecided > 0)
    found.add("undecided", "error", counted(result.undecided, "question") + " left open by the solver", 0);
  const ReadableThresholds readable(program);
  for (const Conflict& conflict : result.measurement ? result.measurement->commonest : std::vector<Conflict>()) {
    const std::string what =
        conflict.core ? describe(program, *conflict.core, readable) : rule_list(program, conflict.rules);
    found.add("conflict", "note", counted(conflict.tally.steps, "step") + " in conflict: " + what,
              program.rule(conflict.rules.front()).source.line, conflict.core);
  }
  for (const std::string& note : result.notes) found.add("note", "note", note, 0);
  const Json run{{"tool", {{"driver", {{"name", "lpcheck"}, {"version", version}, {"rules", sarif_rules()}}}}},
                 {"results", found.results}};
  const Json log{
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace lpcheck
