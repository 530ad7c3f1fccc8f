#include "frontends/commands/run/output.hpp"

#include <fmt/core.h>

#include "frontends/report/binding.hpp"
#include "frontends/report/check/output.hpp"
#include "frontends/report/extraction.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"

namespace lpcheck {
namespace {

/// Under its own verdict. Notes and open assumptions are listed once, for the whole.
std::string part_text(const Document& part, TextStyle style) {
  return fmt::format("{}: {}\n{}", status_badge(part.status, style.colour), part.verdict, part.text(style));
}

}  // namespace

Document run_document(const std::shared_ptr<const PipelineResult>& found, const RunParts& parts,
                      const std::string& wrote) {
  Document whole = parts.rules;
  if (found->fitted) whole.include({.status = Status::kPass, .warnings = found->fitted->warnings});
  whole.repeats_verdict = true;
  const std::string binding = binding_text(found->report.binding.value());
  if (!parts.accepted && !parts.requirements) {
    whole.text = [found, binding, wrote](TextStyle style) {
      // A calibrated program's fit has little to add to its check.
      const bool shows_fit = found->fitted && !(found->is_from_log && found->fitted->calibration);
      return fmt::format("\n{}\n{}{}\n{}", binding, shows_fit ? to_text(*found->fitted) + '\n' : "",
                         to_text(found->report.check, style), wrote);
    };
    return whole;
  }
  whole.verdict = "rules: " + parts.rules.verdict;
  if (parts.accepted) whole.verdict = fmt::format("{}; {}", parts.accepted->verdict, whole.verdict);
  if (parts.requirements) whole.verdict += "; requirements: " + parts.requirements->verdict;
  if (parts.accepted) whole.include(*parts.accepted);
  if (parts.requirements) whole.include(*parts.requirements);
  // A user may call a requirement as a gate is called.
  for (Check& check : whole.checks) {
    if (!check.verdict.empty()) check.name = "require " + check.name;
  }
  whole.text = [parts, wrote](TextStyle style) {
    return fmt::format("{}\nRules\n{}{}\n{}",
                       parts.accepted ? "\nAgainst the accepted policy\n" + part_text(*parts.accepted, style) : "",
                       part_text(parts.rules, style),
                       parts.requirements ? "\nRequirements\n" + part_text(*parts.requirements, style) : "", wrote);
  };
  whole.json = [parts] {
    Json body = parts.rules.json();
    body["rules_status"] = status_name(parts.rules.status);
    if (parts.accepted) body["accepted"] = parts.accepted->json();
    if (parts.requirements) body["verify"] = json_value(*parts.requirements);
    return body;
  };
  return whole;
}

}  // namespace lpcheck
