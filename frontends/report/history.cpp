#include "frontends/report/history.hpp"

#include <fmt/format.h>

#include "frontends/report/json_values.hpp"
#include "grammar/names.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::vector<std::string> history_lines(const std::vector<std::string>& states, const recurrent::History& history,
                                       bool verbose) {
  constexpr std::size_t kMostStates = 6;
  constexpr std::ptrdiff_t kLinesAtEachEnd = 3;
  std::vector<std::string> lines;
  for (std::size_t first = 0, last = 0; first < history.size(); first = ++last) {
    while (last + 1 < history.size() && history[last + 1] == history[first]) ++last;
    std::vector<std::string> values;
    for (const std::string& name : states)
      values.push_back(print_name(name) + "=" + history[first].at(name).to_string());
    lines.push_back(fmt::format(
        "{}: {}", first == last ? fmt::format("step {}", first) : fmt::format("steps {} to {}", first, last),
        verbose ? join(values, ", ") : abridge(values, kMostStates)));
  }
  if (!verbose && std::ssize(lines) > 2 * kLinesAtEachEnd + 1) {
    lines.erase(lines.begin() + kLinesAtEachEnd + 1, lines.end() - kLinesAtEachEnd);
    lines[kLinesAtEachEnd] = "... (--format json has every step)";
  }
  return lines;
}

std::string steps_cleared_text(const MemoryScope& memory, std::size_t steps) {
  if (steps == 0) return "not even the first step after a reset was settled";
  return fmt::format("no history of up to {} gives such a state{}", counted(steps, "step"),
                     memory.history ? "" : fmt::format("; --history {} asks only that", steps));
}

Json history_json(const std::vector<std::string>& states, const recurrent::History& history,
                  std::span<const std::map<std::string, double>> values) {
  Json steps = Json::array();
  for (std::size_t step = 0; step < history.size(); ++step) {
    Json entry{{"time", step}, {"state", Json::object()}};
    for (const std::string& name : states) entry["state"][name] = history[step].at(name).to_double();
    if (!values.empty()) {
      entry["actions"] = entry["values"] = Json::object();
      for (const auto& [name, value] : values[step]) {
        const bool is_action =
            name.size() > 1 && name[0] == 'a' && name.find_first_not_of("0123456789", 1) == std::string::npos;
        if (!history[step].contains(name)) entry[is_action ? "actions" : "values"][name] = value;
      }
    }
    steps.push_back(std::move(entry));
  }
  return steps;
}

}  // namespace lpcheck
