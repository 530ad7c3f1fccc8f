#include "frontends/formats/stored/gate_files.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "frontends/io/decoding.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostGateFileBytes = std::size_t{1} << 20U;

/// toml++ limits the nesting of values, but recurses once for each dotted part of a key, however many there are.
/// Keys within values add up, so the dots of the whole file are counted.
void require_shallow_keys(std::string_view text, const std::string& path) {
  constexpr std::size_t kMostDots = 2000;
  std::size_t dots = 0;
  std::size_t line = 1;
  for (const char c : text) {
    line += c == '\n' ? 1 : 0;
    if (c == '.' && ++dots > kMostDots) {
      refuse("{}:{}: keys are nested too deep: a file of gates may hold at most {} dots", printable(path), line,
             with_commas(kMostDots));
    }
  }
}

/// Copying or comparing a JSON value recurses through it.
void require_shallow_json(std::string_view text, const std::string& name) {
  constexpr int kMostDepth = 200;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > kMostDepth) {
      refuse("{}: nested more than {} deep near byte {}", name, kMostDepth, at + 1);
    }
  }
}

/// Where a result does not list its states, the rules that `check` printed name those that are used.
void read_program_shape(const nlohmann::json& result, Baseline& baseline) {
  using nlohmann::json;
  baseline.declared_states = result.value("declared_states", std::vector<std::string>());
  std::string rules;
  for (const json& neuron : result.value("neurons", json::array())) {
    baseline.neurons.push_back(neuron.at("name").get<std::string>());
    for (const json& formula : neuron.value("reduced", json::object())) {
      if (formula.is_string()) rules += "assume " + formula.get<std::string>() + '\n';
    }
  }
  if (baseline.declared_states.empty())
    baseline.used_states = parse_program(rules, baseline.name + " (its rules)").used_variables();
}

class SettingsReader {
 public:
  explicit SettingsReader(std::string path) : path_(std::move(path)), file_{path_} {}

  GateSettings read() && {
    const std::string content = read_text_file(path_, kMostGateFileBytes);
    require_shallow_keys(content, path_);
    try {
      add_table(toml::parse(content));
    } catch (const toml::parse_error& error) {
      fail(error.source(), printable(error.description()));
    }
    if (settings_.limits.empty() && !settings_.baseline && settings_.allow.empty()) {
      refuse("{}: the file sets no gate", printable(path_));
    }
    settings_.file = std::move(file_);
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
      file_.lines[gate->gate] = key.source().begin.line;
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
  GateFile file_;
  GateSettings settings_;
  std::set<std::string> seen_;
};

}  // namespace

GateSettings load_gate_settings(const std::string& path) { return SettingsReader(path).read(); }

Baseline load_baseline(const std::string& path) {
  using nlohmann::json;
  Baseline baseline{printable(path)};
  const std::string text = read_text_file(path);
  require_shallow_json(text, baseline.name);
  try {
    const json result = json::parse(text);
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
    baseline.stale = trace.value("stale", false);
    read_program_shape(result, baseline);
  } catch (const json::parse_error& error) {
    refuse("{}: not valid JSON near byte {}; a baseline is what --format json prints", baseline.name, error.byte);
  } catch (const json::exception&) {
    refuse("{}: this is not the JSON result of lpcheck check --trace or lpcheck metrics", baseline.name);
  }
  return baseline;
}

}  // namespace lpcheck
