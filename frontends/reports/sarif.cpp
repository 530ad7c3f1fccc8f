#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "frontends/reports/ci_formats.hpp"
#include "frontends/reports/escaping.hpp"
#include "frontends/reports/json_values.hpp"
#include "frontends/reports/phrases.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using json_values::Json;

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : std::filesystem::path(path).lexically_normal().string()) {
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

/// FNV-1a, which unlike std::hash is the same in every build.
std::string stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325ULL;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3ULL;
  return fmt::format("{:016x}", hash);
}

struct FileLine {
  std::string path;
  std::size_t line = 0;
};

/// Line 0 concerns the whole file, and is placed on its first line, since viewers drop results without one.
Json sarif_location(const FileLine& place) {
  const std::size_t line = std::max<std::size_t>(place.line, 1);
  const Json region{{"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", 2}};
  return {{"physicalLocation", {{"artifactLocation", {{"uri", uri_of(place.path)}}}, {"region", region}}}};
}

struct Alert {
  std::string_view rule;
  bool is_error = false;
  std::string message;
  /// What it is about, without the figures, so that it stays the same alert from one commit to the next.
  std::string subject;
  FileLine place;
  std::optional<Core> core;
};

class SarifResults {
 public:
  explicit SarifResults(const CheckResult& result) : program_(result.file.name), gate_file_(result.gate_file) {}

  [[nodiscard]] FileLine in_program(std::size_t line) const {
    return gate_file_ && !has_program_file() ? FileLine{gate_file_->path} : FileLine{program_, line};
  }

  [[nodiscard]] FileLine at_gate(Gate gate) const {
    if (!gate_file_ || !gate_file_->lines.contains(gate)) return in_program(0);
    return {gate_file_->path, gate_file_->lines.at(gate)};
  }

  void add(Alert alert) { alerts_.push_back(std::move(alert)); }

  /// GitHub rejects a whole file that has too many results or locations, so the errors go first and the rest may go.
  Json json() && {
    constexpr std::size_t kMostResults = 25000;
    if (alerts_.size() > kMostResults) {
      std::ranges::stable_partition(alerts_, &Alert::is_error);
      const std::string left_out = counted(alerts_.size() - (kMostResults - 1), "more result") + " left out";
      alerts_.resize(kMostResults - 1);
      alerts_.push_back({"note", false, left_out, "left out", in_program(0)});
    }
    Json results = Json::array();
    std::map<std::string, std::size_t> occurrences;
    for (const Alert& alert : alerts_) {
      const std::string hash = stable_hash(fmt::format("{} {}", alert.rule, alert.subject));
      results.push_back(
          {{"ruleId", alert.rule},
           {"level", alert.is_error ? "error" : "note"},
           {"message", sarif_message(alert.message)},
           {"locations", Json::array({sarif_location(alert.place)})},
           {"relatedLocations", related_locations(alert)},
           {"partialFingerprints", {{"primaryLocationLineHash", fmt::format("{}:{}", hash, ++occurrences[hash])}}}});
    }
    return results;
  }

 private:
  [[nodiscard]] bool has_program_file() const { return program_ != "standard input"; }

  [[nodiscard]] Json related_locations(const Alert& alert) const {
    constexpr std::size_t kMostLocations = 100;
    Json related = Json::array();
    for (const Clause& clause : alert.core.value_or(Core())) {
      if (!has_program_file() || related.size() == kMostLocations) break;
      related.push_back(sarif_location(in_program(clause.line)));
      related.back()["id"] = related.size();
    }
    return related;
  }

  std::string program_;
  std::optional<GateFile> gate_file_;
  std::vector<Alert> alerts_;
};

Json sarif_rules() {
  Json rules = Json::array();
  const auto add = [&](std::string_view id, std::string_view title, std::string_view effect, std::string_view help) {
    rules.push_back({{"id", id},
                     {"shortDescription", {{"text", title}}},
                     {"fullDescription", {{"text", fmt::format("{}. {}", title, effect)}}},
                     {"help", {{"text", help}}}});
  };
  for (const FindingKind& kind : kFindingKinds)
    add(kind.name, kind.meaning, fmt::format("This fails the check, unless --allow {} is given.", kind.name),
        kind.remedy);
  for (const GateInfo& gate : kGates) {
    add(gate.name, fmt::format("The {} is beyond its limit", gate.measure),
        fmt::format("On the trace, it is {} the limit that {} sets.", gate.is_maximum() ? "above" : "below", gate.name),
        "Run lpcheck report with the same arguments to see the measures behind it. Then mend the policy or the trace, "
        "or change the limit.");
  }
  add("conflict", "Rules that cannot all hold were inferred together",
      "That fails a check only through a gate on a conflict rate.",
      "lpcheck explain --trace lists the steps, and the neurons whose rules the state breaks.");
  add("undecided", "The solver left a question open", "An open question never counts as a pass.", "Raise --timeout.");
  add("note", "Something to know about the result", "It does not change the verdict.",
      "The message says what to look at.");
  return rules;
}

}  // namespace

std::string to_sarif(const CheckResult& result, std::string_view version) {
  const Program& program = result.file.program;
  SarifResults found(result);
  for (const Finding& finding : result.findings) {
    found.add({finding.kind, !finding.allowed, finding.message,
               finding.neuron.value_or("") + ' ' + join(finding.labels, " "), found.in_program(finding.line),
               finding.core});
  }
  for (const GateResult& gate : result.gates) {
    if (gate.status != Status::kPass)
      found.add({info(gate.gate).name, true, gate.message, "", found.at_gate(gate.gate)});
  }
  if (result.undecided > 0) {
    found.add({"undecided", true, counted(result.undecided, "question") + " left open by the solver", "",
               found.in_program(0)});
  }
  const ReadableThresholds readable(program);
  for (const Conflict& conflict : result.measurement ? result.measurement->commonest : std::vector<Conflict>()) {
    const std::string what =
        conflict.core ? describe(program, *conflict.core, readable) : rule_list(program, conflict.rules);
    found.add({"conflict", false, counted(conflict.tally.steps, "step") + " in conflict: " + what,
               rule_list(program, conflict.rules), found.in_program(program.rule(conflict.rules.front()).source.line),
               conflict.core});
  }
  for (const std::string& note : result.notes) {
    std::string words = note;
    std::erase_if(words, [](char c) { return c >= '0' && c <= '9'; });
    found.add({"note", false, note, words, found.in_program(0)});
  }
  const Json run{{"tool", {{"driver", {{"name", "lpcheck"}, {"version", version}, {"rules", sarif_rules()}}}}},
                 {"results", std::move(found).json()}};
  const Json log{
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  return escape_json_controls(log.dump(2, ' ', false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace lpcheck
