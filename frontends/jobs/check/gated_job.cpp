#include "frontends/jobs/check/gated_job.hpp"

#include <algorithm>

#include "frontends/jobs/check/output.hpp"
#include "frontends/jobs/declaration/project.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void GatedJob::add_gate_options() {
  for (const Gate& gate : all_gates()) {
    const std::string name(gate.name);
    const auto set = [this, &gate, name](const std::string& text) {
      read_value(text, "--" + name, request.gates[&gate]);
      gate.require_limit(request.gates[&gate]);
    };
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
  options().add("top", "N", request.commonest, "How many of the commonest conflicts to show");
  add_solver_options(options(), request.solver);
}

CheckRequest GatedJob::gated_request() const {
  CheckRequest placed = request;
  if (!config()) return placed;
  const auto sets_a_gate = [](const std::string& key) { return is_gate_option(key) || key == "requirements"; };
  // An emptied file would otherwise let everything pass. A project's need not hold gates for every command.
  const bool needs_gates = !has_found_project() || description().name == "run";
  const bool has_own_gates =
      is_project_file(*config()) && (!request.gates.empty() || options().is_given("requirements"));
  if (needs_gates && !has_own_gates && std::ranges::none_of(config_keys(), sets_a_gate))
    refuse("{}: the file sets no gate", printable(*config()));
  GateFile& file = placed.gate_file.emplace(GateFile{*config()});
  for (const auto& [gate, limit] : request.gates) {
    const auto option = std::ranges::find(options().all(), gate->name, &Option::name);
    if (option->config_line) file.lines[gate] = *option->config_line;
  }
  return placed;
}

JobResult check_result(const std::shared_ptr<const CheckResult>& found, const Console& console, bool verbose) {
  return {found->status,
          {{"text", [found, colour = console.colour, verbose] { return to_text(*found, colour, verbose); }},
           {"json", [found] { return json_text(*found); }},
           {"junit", [found] { return to_junit(*found); }},
           {"sarif", [found] { return to_sarif(*found); }},
           {"markdown", [found] { return to_markdown(*found); }}}};
}

}  // namespace lpcheck
