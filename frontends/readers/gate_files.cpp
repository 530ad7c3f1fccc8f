#include "frontends/readers/gate_files.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "frontends/readers/decoding.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class SettingsReader {
 public:
  explicit SettingsReader(std::string path) : path_(std::move(path)) {}

  GateSettings read() && {
    try {
      add_table(toml::parse(read_text_file(path_)));
    } catch (const toml::parse_error& error) {
      fail(error.source(), printable(error.description()));
    }
    if (settings_.limits.empty() && !settings_.baseline && settings_.allow.empty()) {
      refuse("{}: the file sets no gate", printable(path_));
    }
    return std::move(settings_);
  }

 private:
  [[noreturn]] void fail(const toml::source_region& place, const std::string& cause) const {
    refuse("{}:{}:{}: {}", printable(path_), place.begin.line, place.begin.column, cause);
  }

  void add_table(const toml::table& table) {
    for (const auto& [key, value] : table) {
      std::string name = lower_case(key.str());
      std::ranges::replace(name, '_', '-');
      if (value.is_table() && (name == "gates" || name == "gate" || name == "check")) {
        add_table(*value.as_table());
        continue;
      }
      if (!seen_.insert(name).second) fail(key.source(), name + " is set twice");
      add(name, key, value);
    }
  }

  void add(const std::string& name, const toml::key& key, const toml::node& value) {
    if (const auto* gate = std::ranges::find(kGates, name, &GateInfo::name); gate != kGates.end()) {
      const auto limit = value.is_number() ? value.value<double>() : std::nullopt;
      if (!limit) fail(value.source(), name + " must be a number");
      if (const std::string problem = gate->objection_to(*limit); !problem.empty()) fail(value.source(), problem);
      settings_.limits[gate->gate] = *limit;
    } else if (name == "where") {
      settings_.where = text(name, value);
    } else if (name == "baseline") {
      settings_.baseline = (std::filesystem::path(path_).parent_path() / text(name, value)).string();
    } else if (name == "allow" && value.is_array()) {
      for (const toml::node& kind : *value.as_array()) settings_.allow.push_back(text(name, kind));
    } else if (name == "allow") {
      settings_.allow.push_back(text(name, value));
    } else {
      std::vector<std::string> known{"where", "baseline", "allow"};
      for (const GateInfo& other : kGates) known.emplace_back(other.name);
      fail(key.source(), fmt::format("unknown key {}{}", quote(key.str()), suggestion(name, known)));
    }
  }

  [[nodiscard]] std::string text(const std::string& name, const toml::node& value) const {
    if (!value.is_string()) fail(value.source(), name + " must be a quoted string");
    return value.as_string()->get();
  }

  std::string path_;
  GateSettings settings_;
  std::set<std::string> seen_;
};

}  // namespace

GateSettings load_gate_settings(const std::string& path) { return SettingsReader(path).read(); }

Baseline load_baseline(const std::string& path) {
  using nlohmann::json;
  Baseline baseline{printable(path)};
  try {
    const json result = json::parse(read_text_file(path));
    if (result.at("schema_version") != 1) {
      refuse("{}: its schema_version is not 1; a newer one needs a newer lpcheck", baseline.name);
    }
    const json& trace = result.at("trace");
    const auto count = [&](const char* key) {
      if (!trace.at(key).is_number_unsigned()) refuse("{}: trace.{} is not a count", baseline.name, key);
      return trace.at(key).get<std::uint64_t>();
    };
    baseline.steps = count("steps");
    baseline.conflicting_steps = count("conflicting_steps");
    if (baseline.steps == 0 || baseline.conflicting_steps > baseline.steps)
      refuse("{}: its counts of steps are impossible", baseline.name);
    if (trace.contains("unknown_steps") && count("unknown_steps") > 0) {
      refuse("{}: it has undecided steps, so it cannot serve as a baseline", baseline.name);
    }
    if (const json where = trace.value("where", json()); !where.is_null()) baseline.where = where.get<std::string>();
    if (const json interval = result.value("/intervals/conflict_rate"_json_pointer, json()); !interval.is_null()) {
      baseline.interval = Range{interval.at(0).get<double>(), interval.at(1).get<double>()};
    }
  } catch (const json::parse_error& error) {
    refuse("{}: not valid JSON near byte {}; a baseline is what --format json prints", baseline.name, error.byte);
  } catch (const json::exception&) {
    refuse("{}: this is not the JSON result of lpcheck check --trace or lpcheck metrics", baseline.name);
  }
  return baseline;
}

}  // namespace lpcheck
