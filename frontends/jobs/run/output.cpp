#include "frontends/jobs/run/output.hpp"

#include "frontends/jobs/check/output.hpp"
#include "frontends/jobs/extract/output.hpp"
#include "frontends/jobs/report/page.hpp"
#include "frontends/jobs/verify/output.hpp"
#include "frontends/jobs/verify/wording.hpp"
#include "frontends/render/binding.hpp"
#include "frontends/render/escaping.hpp"
#include "frontends/render/json_values.hpp"

namespace lpcheck {
namespace {

Status overall_status(const PipelineResult& found) {
  return found.verified ? worse(found.report.check.status, found.verified->status()) : found.report.check.status;
}

std::string run_text(const PipelineResult& found, const std::string& wrote, bool colour) {
  const CheckResult& check = found.report.check;
  const std::string binding = binding_text(found.report.binding.value());
  if (!found.verified) {
    // A calibrated program's fit has little to add to its check.
    const std::string fitted = found.is_from_log && found.fitted.calibration ? "" : to_text(found.fitted) + '\n';
    return fmt::format("{}\n{}{}\n{}", binding, fitted, to_text(check, colour), wrote);
  }
  return fmt::format("{}\nRules\n{}\nRequirements\n{}\n{}{}: rules: {}; requirements: {}\n", binding,
                     to_text(check, colour), to_text(*found.verified, colour, false), wrote,
                     status_badge(overall_status(found), colour), verdict_sentence(check),
                     verdict_sentence(*found.verified));
}

std::string json_with_requirements(const PipelineResult& found) {
  Json body = Json::parse(json_text(found.report));
  body["rules_status"] = body["status"];
  body.erase("status");
  body["verify"] = Json::parse(json_text(found.verified.value()));
  return json::document(overall_status(found), body);
}

std::string junit_with_requirements(const PipelineResult& found) {
  const VerifyResult& verified = found.verified.value();
  std::vector<Outcome> outcomes = outcomes_of(found.report.check);
  for (const RequirementResult& requirement : verified.requirements) {
    outcomes.push_back({"require " + requirement.name,
                        requirement.status(),
                        {fmt::format("{}:{}: {}: {}", verified.specification, requirement.line,
                                     verdict_name(requirement.verdict), verdict_reason(verified, requirement))}});
  }
  return junit_report(found.report.check.file.name, outcomes, run_text(found, "", false));
}

/// GitHub takes one run for each tool, so the two logs become one.
std::string sarif_with_requirements(const PipelineResult& found) {
  Json log = Json::parse(to_sarif(found.report.check));
  const Json other = Json::parse(to_sarif(found.verified.value()))["runs"][0];
  Json& kinds = log["runs"][0]["tool"]["driver"]["rules"];
  for (const Json& kind : other["tool"]["driver"]["rules"]) {
    if (std::ranges::none_of(kinds, [&](const Json& known) { return known["id"] == kind["id"]; }))
      kinds.push_back(kind);
  }
  for (Json alert : other["results"]) {
    alert.erase("ruleIndex");
    log["runs"][0]["results"].push_back(alert);
  }
  return escape_json_controls(log.dump(2)) + '\n';
}

std::string markdown_with_requirements(const PipelineResult& found) {
  return fmt::format("# lpcheck: {}\n\n{}\n{}", status_badge(overall_status(found), false),
                     to_markdown(found.verified.value()), to_markdown(found.report.check));
}

}  // namespace

JobResult run_result(const std::shared_ptr<const PipelineResult>& found, const std::string& wrote,
                     const Console& console) {
  JobResult result = report_result({found, &found->report}, console);
  result.status = overall_status(*found);
  result.formats["text"] = [found, wrote, colour = console.colour] { return run_text(*found, wrote, colour); };
  result.program = found->report.check.file;
  const auto warn = [&](const std::string& warning) {
    if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(warning);
  };
  std::ranges::for_each(found->fitted.warnings, warn);
  if (!found->verified) return result;
  if (const Binding* binding = found->verified->binding()) std::ranges::for_each(binding->warnings(), warn);
  if (found->verified->scope) std::ranges::for_each(found->verified->scope->warnings(), warn);
  result.formats["json"] = [found] { return json_with_requirements(*found); };
  result.formats["junit"] = [found] { return junit_with_requirements(*found); };
  result.formats["sarif"] = [found] { return sarif_with_requirements(*found); };
  result.formats["markdown"] = [found] { return markdown_with_requirements(*found); };
  return result;
}

}  // namespace lpcheck
