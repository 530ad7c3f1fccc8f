// A verification in the formats that other programs read.
#include <fmt/format.h>

#include "frontends/jobs/verify/output.hpp"
#include "frontends/jobs/verify/wording.hpp"
#include "frontends/render/ci_formats.hpp"
#include "frontends/render/escaping.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string verdict_line(const VerifyResult& result, const RequirementResult& requirement) {
  return fmt::format("{} is {}: {}", print_label(requirement.name), verdict_name(requirement.verdict),
                     verdict_reason(result, requirement));
}

std::vector<std::string> detail_lines(const VerifyResult& result, const RequirementResult& requirement) {
  std::vector<std::string> lines;
  std::string last_label;
  for (const auto& [label, text] : requirement_details(result, requirement, false)) {
    if (!label.empty()) last_label = label;
    lines.push_back(last_label + ": " + text);
  }
  return lines;
}

std::vector<AlertKind> requirement_alert_kinds() {
  return {{"refuted", "A requirement is refuted", "The network or a recorded step breaks it.",
           "The message has a state that breaks it. Mend the policy, or narrow the premise."},
          {"vacuous", "A requirement is vacuous", "Nothing meets its premise, so it says nothing.",
           "Check the premise against the ranges of the states."},
          {"unknown", "A requirement is undecided", "It was neither proved nor refuted.",
           "Raise --timeout, narrow the premise, or leave the conclusion a margin."},
          {"note", "A note on the result", "It does not change the verdict.", "See the manual's page on verify."}};
}

}  // namespace

std::string to_junit(const VerifyResult& result) {
  std::vector<Outcome> outcomes;
  for (const RequirementResult& requirement : result.requirements) {
    std::vector<std::string> details = detail_lines(result, requirement);
    details.insert(details.begin(),
                   fmt::format("{}:{}: {}", result.specification, requirement.line, verdict_line(result, requirement)));
    outcomes.push_back({requirement.name, requirement.status(), details});
  }
  return junit_report(result.specification, outcomes, to_text(result, false, true));
}

std::string to_sarif(const VerifyResult& result) {
  std::vector<Alert> alerts;
  for (const RequirementResult& requirement : result.requirements) {
    const bool passes = requirement.status() == Status::kPass;
    // A proof of less than was asked for is worth a note.
    if (passes && requirement.ranges_from_trace.empty()) continue;
    std::vector<std::string> lines = detail_lines(result, requirement);
    lines.insert(lines.begin(), verdict_line(result, requirement));
    alerts.push_back({passes ? "note" : verdict_name(requirement.verdict),
                      !passes,
                      join(lines, "\n"),
                      requirement.name,
                      {result.specification, requirement.line}});
  }
  return sarif_log(requirement_alert_kinds(), std::move(alerts));
}

std::string to_markdown(const VerifyResult& result) {
  std::string text =
      fmt::format("## lpcheck: {}\n\nVerdict: {}.\n\nRequirements of {}{}{}\n", status_badge(result.status(), false),
                  escape_markdown(verdict_sentence(result)), escape_markdown(result.specification),
                  result.binding() != nullptr ? ", for " + escape_markdown(result.binding()->policy) : "",
                  result.trace_name ? ", on " + escape_markdown(*result.trace_name) : "");
  text += markdown_header({"Requirement", "Line", "Verdict", "Detail"});
  for (const RequirementResult& requirement : result.requirements) {
    text += markdown_row({requirement.name, std::to_string(requirement.line),
                          std::string(verdict_name(requirement.verdict)), verdict_reason(result, requirement)});
  }
  for (const RequirementResult& requirement : result.requirements) {
    if (requirement.status() == Status::kPass) continue;
    text += fmt::format("\n### {}\n\n{}\n\n", escape_markdown(requirement.name), escape_markdown(requirement.text));
    for (const std::string& line : detail_lines(result, requirement)) text += "- " + escape_markdown(line) + '\n';
  }
  if (result.scope) {
    text += "\nInputs: " + escape_markdown(abridge(split_list(result.scope->inputs))) + '\n';
    if (const Box* box = common_box(result))
      text += "\nBox: " + escape_markdown(ranges_text(result.states, *box, false)) + '\n';
  }
  if (result.loop_scope) text += "\nStart: " + escape_markdown(print(result.loop_scope->start)) + '\n';
  for (const std::string& note : verify_notes(result)) text += "\n> Note: " + escape_markdown(note) + '\n';
  return text;
}

std::string to_vnncomp(const VerifyResult& result) {
  const RequirementResult& requirement = result.requirements.at(0);
  if (requirement.verdict == RequirementVerdict::kUnknown)
    return requirement.ran_out_of_time ? "timeout\n" : "unknown\n";
  if (!requirement.witness) return "unsat\n";
  std::vector<std::string> values;
  for (const std::string& name : result.states)
    values.push_back(fmt::format("({} {})", name, requirement.witness->state.at(name).to_double()));
  for (std::size_t j = 0; j < requirement.all_outputs.size(); ++j)
    values.push_back(fmt::format("(Y_{} {})", j, requirement.all_outputs[j]));
  return "sat\n(" + join(values, "\n ") + ")\n";
}

}  // namespace lpcheck
