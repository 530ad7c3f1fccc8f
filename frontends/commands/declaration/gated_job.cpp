#include "frontends/commands/declaration/gated_job.hpp"

#include <algorithm>

#include "frontends/commands/declaration/project.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void GatedJob::add_gate_options() {
  for (const Gate& gate : all_gates()) {
    const std::string name(gate.name);
    // The gate on dropped rows is also an option of the trace, which must get the value too.
    const Option* shared = options().find(name);
    const auto set = [this, &gate, name, also = shared != nullptr ? shared->set : nullptr](const std::string& text) {
      read_value(text, "--" + name, request.gates[&gate]);
      gate.require_limit(request.gates[&gate]);
      if (also) also(text);
    };
    options().all().remove_if([&](const Option& option) { return option.name == name; });
    options()
        .add_text(name, gate.limit == Gate::Limit::kCount ? "N" : "R",
                  fmt::format("Fail if the {} is {} this", gate.measure, gate.is_maximum() ? "above" : "below"), set)
        .as(Option::Type::kNumber);
  }
  options()
      .add("baseline", "OLD.json", request.baseline, "An earlier JSON result, for --max-increase")
      .as(Option::Type::kPath);
  std::vector<std::string> kinds;
  for (const FindingKind& kind : kFindingKinds) kinds.emplace_back(kind.name);
  add_allow(options(), request.allow, join(kinds, ", "));
  options().group_from(all_gates().front().name, Option::Group::kGate);
  options().add("top", "N", request.commonest, "How many of the commonest conflicts to show");
  add_solver_options(options(), request.solver);
  options().from_project(Option::Group::kGate);
  for (const char* name : {"top", "timeout", "engine"}) options().find(name)->from_project();
}

CheckRequest GatedJob::gated_request() const {
  CheckRequest placed = request;
  if (!config()) return placed;
  // To `check`, findings are a gate of their own, which `allow` sets. The rules that `run` fits have none.
  const auto sets_a_gate = [&](const std::string& key) {
    const auto option = std::ranges::find(options().all(), key, &Option::name);
    const bool is_gate = option != options().all().end() && option->group == Option::Group::kGate;
    return key == "requirements" || key == "accepted" || (is_gate && (key != "allow" || description().name != "run"));
  };
  // An emptied file would otherwise let everything pass. A project's need not hold gates for every command.
  const bool needs_gates = description().name == "run" || (!has_found_project() && description().name != "accept");
  const bool has_own_gates =
      is_project_file(*config()) && (!request.gates.empty() || options().is_given("requirements"));
  if (needs_gates && !has_own_gates && std::ranges::none_of(config_keys(), sets_a_gate))
    refuse("{}: the file sets no gate", printable(*config()));
  GateFile& file = placed.gate_file.emplace(GateFile{*config()});
  for (const auto& [gate, limit] : request.gates) {
    const auto option = std::ranges::find(options().all(), gate->name, &Option::name);
    if (option->config_line) file.lines[gate] = *option->config_line;
  }
  if (has_found_project() && description().name == "check" && !request.trace.given() && !file.lines.empty()) {
    std::vector<std::string> names;
    for (const auto& [gate, line] : file.lines) names.emplace_back(gate->name);
    std::erase_if(placed.gates, [&](const auto& entry) { return file.lines.contains(entry.first); });
    if (std::ranges::count(config_keys(), "baseline") > 0) placed.baseline.reset();
    placed.findings.push_back(
        {kVacuousFinding.name, fmt::format("{} sets {}, which cannot be evaluated without steps; give --trace, or "
                                           "--config none to check the rules alone",
                                           printable(*config()), join(names, ", "))});
  }
  return placed;
}

}  // namespace lpcheck
