#include "frontends/formats/stored/baseline_file.hpp"

#include <nlohmann/json.hpp>

#include "frontends/io/decoding.hpp"
#include "grammar/parser.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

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

}  // namespace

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
