#include "frontends/jobs/run/output.hpp"

#include "frontends/render/binding.hpp"
#include "frontends/render/check/output.hpp"
#include "frontends/render/extraction.hpp"
#include "frontends/render/json_values.hpp"
#include "frontends/render/layout.hpp"

namespace lpcheck {
namespace {

/// Under its own verdict. Open assumptions are listed once, for the whole.
std::string part_text(const Document& part, TextStyle style) {
  const std::string body = part.text(style) + notes_text(part.notes);
  return fmt::format("{}: {}\n{}", status_badge(part.status, style.colour), part.verdict, body);
}

}  // namespace

Document run_document(const std::shared_ptr<const PipelineResult>& found, const Document& rules,
                      const std::optional<Document>& requirements, const std::string& wrote) {
  Document whole = rules;
  whole.include({.status = Status::kPass, .warnings = found->fitted.warnings});
  whole.repeats_verdict = true;
  const std::string binding = binding_text(found->report.binding.value());
  if (!requirements) {
    whole.text = [found, rules, binding, wrote](TextStyle style) {
      // A calibrated program's fit has little to add to its check.
      const std::string fitted = found->is_from_log && found->fitted.calibration ? "" : to_text(found->fitted) + '\n';
      return fmt::format("\n{}\n{}{}\n{}", binding, fitted, to_text(found->report.check, style), wrote);
    };
    return whole;
  }
  whole.include(*requirements);
  whole.verdict = fmt::format("rules: {}; requirements: {}", rules.verdict, requirements->verdict);
  whole.text = [rules, requirements = *requirements, binding, wrote](TextStyle style) {
    return fmt::format("\n{}\nRules\n{}\nRequirements\n{}\n{}", binding, part_text(rules, style),
                       part_text(requirements, style), wrote);
  };
  whole.json = [rules, requirements = *requirements] {
    Json body = rules.json();
    body["rules_status"] = status_name(rules.status);
    body["verify"] = json_value(requirements);
    return body;
  };
  return whole;
}

}  // namespace lpcheck
