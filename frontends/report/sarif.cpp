#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "frontends/report/document.hpp"
#include "frontends/report/escaping.hpp"
#include "frontends/report/json_values.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// How a file that has no path is named.
constexpr std::string_view kStandardInput = "standard input";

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

/// Line 0 concerns the whole file, and is placed on its first line, since viewers drop results without one.
Json sarif_location(const FileLine& place) {
  const std::size_t line = std::max<std::size_t>(place.line, 1);
  const Json region{{"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", 2}};
  return {{"physicalLocation", {{"artifactLocation", {{"uri", uri_of(place.path)}}}, {"region", region}}}};
}

Json related_locations(const Alert& alert) {
  constexpr std::size_t kMostLocations = 100;
  Json related = Json::array();
  for (const FileLine& place : std::span(alert.related).first(std::min(alert.related.size(), kMostLocations))) {
    related.push_back(sarif_location(place));
    related.back()["id"] = related.size();
  }
  return related;
}

/// GitHub rejects a whole file that has too many results or locations, so the errors go first and the rest may go.
Json sarif_results(std::vector<Alert> alerts) {
  constexpr std::size_t kMostResults = 25000;
  if (alerts.size() > kMostResults) {
    std::ranges::stable_partition(alerts, &Alert::is_error);
    const std::string left_out = counted(alerts.size() - (kMostResults - 1), "more result") + " left out";
    alerts.resize(kMostResults - 1);
    alerts.push_back({"note", false, left_out, "left out", {alerts.front().place.path}});
  }
  Json results = Json::array();
  std::map<std::string, std::size_t> occurrences;
  for (const Alert& alert : alerts) {
    const std::string hash = stable_hash(fmt::format("{} {}", alert.kind, alert.subject));
    results.push_back(
        {{"ruleId", alert.kind},
         {"level", alert.is_error ? "error" : "note"},
         {"message", sarif_message(alert.message)},
         {"locations", Json::array({sarif_location(alert.place)})},
         {"relatedLocations", related_locations(alert)},
         {"partialFingerprints", {{"primaryLocationLineHash", fmt::format("{}:{}", hash, ++occurrences[hash])}}}});
  }
  return results;
}

std::vector<Alert> alerts_of(const Document& document) {
  std::vector<Alert> alerts;
  for (const Check& check : document.all_checks()) {
    alerts.insert(alerts.end(), check.findings.begin(), check.findings.end());
    if (check.status == Status::kPass || check.reason.empty()) continue;
    Check unplaced = check;
    unplaced.place = {};
    const bool is_requirement = !check.verdict.empty();
    alerts.push_back({is_requirement ? check.verdict : check.name, true, join(lines_of(unplaced), "\n"),
                      is_requirement ? check.name : "", check.place});
  }
  alerts.insert(alerts.end(), document.remarks.begin(), document.remarks.end());
  for (const std::vector<std::string>* notes : {&document.warnings, &document.notes}) {
    for (const std::string& note : *notes) {
      std::string words = note;
      std::erase_if(words, [](char c) { return c >= '0' && c <= '9'; });
      alerts.push_back({"note", false, note, words, {document.subject}});
    }
  }
  for (Alert& alert : alerts) {
    if (alert.place.path == kStandardInput) alert.place = {document.fallback_file.value_or(alert.place.path)};
    std::erase_if(alert.related, [](const FileLine& place) { return place.path == kStandardInput; });
  }
  return alerts;
}

}  // namespace

std::string to_sarif(const Document& document) {
  std::vector<Alert> alerts = alerts_of(document);
  std::vector<AlertKind> kinds = document.alert_kinds;
  kinds.insert(kinds.end(),
               {{"assumption", "An assumption is open", "Nothing passes on what lpcheck guessed, dropped or changed.",
                 "The message gives the words that settle it."},
                {"verdict", "The result is no pass", "The message says why.", "Run the same command for its text."},
                {"note", "Something to know about the result", "It does not change the verdict.",
                 "The message says what to look at."}});

  const auto rule = [](const AlertKind& kind) {
    return Json{{"id", kind.id},
                {"shortDescription", {{"text", kind.title}}},
                {"fullDescription", {{"text", fmt::format("{}. {}", kind.title, kind.effect)}}},
                {"help", {{"text", kind.help}}}};
  };
  const Json driver{{"name", "lpcheck"}, {"version", LPCHECK_VERSION}, {"rules", json::each(kinds, rule)}};
  const Json run{{"tool", {{"driver", driver}}}, {"results", sarif_results(std::move(alerts))}};
  const Json log{
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  return escape_json_controls(log.dump(2, ' ', false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace lpcheck
