#include "frontends/cli/gated_command.hpp"

#include <fmt/core.h>

#include "frontends/formats/stored/gate_files.hpp"

namespace lpcheck::cli {

void GatedCommand::add_gate_options() {
  for (const GateInfo& gate : kGates) {
    const std::string flag_name = fmt::format("--{}", gate.name);
    add(flag_name, gate.limit == GateInfo::Limit::kCount ? "N" : "R",
        fmt::format("Fail if the {} is {} this", gate.measure, gate.is_maximum() ? "above" : "below"),
        [this, &gate, flag_name](const std::string& text) { read(text, flag_name, request.gates.limits[gate.gate]); });
  }
  add("--baseline", "OLD.json", request.gates.baseline, "An earlier JSON result, for --max-increase");
  add("--config", "GATES.toml", config_, "Read gates from a file; flags override it");
  add(
      "--allow", "KINDS",
      "Demote findings to notes: unsatisfiable, overlap, gap, uncovered, out-of-domain, vacuous, unused-responses",
      [this](const std::string& kinds) { request.gates.allow.push_back(kinds); }, Option::Count::kRepeated);
  add("--top", "N", request.commonest, "How many of the commonest conflicts to show (default 5)");
  add_solver_options(request.solver);
}

CheckRequest GatedCommand::gated_request() const {
  CheckRequest merged = request;
  if (config_) merged.gates.fill_in_from(load_gate_settings(*config_));
  return merged;
}

}  // namespace lpcheck::cli
