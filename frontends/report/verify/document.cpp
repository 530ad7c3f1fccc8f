// A verification as a document, and as the result file of VNN-COMP.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frontends/report/document.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/wording.hpp"
#include "grammar/observation.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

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
          {"vacuous", "A requirement is vacuous", "Nothing meets its premise, or no policy could break it.",
           "Check the premise against the ranges of the states, and each \"and\" and \"or\"."},
          {"unknown", "A requirement is undecided", "It was neither proved nor refuted.",
           "Raise --timeout, narrow the premise, or leave the conclusion a margin."}};
}

}  // namespace

Document document_of(const std::shared_ptr<const VerifyResult>& found, bool verbose) {
  const VerifyResult& result = *found;
  Document document{.status = result.status(),
                    .subject = result.specification,
                    .verdict = verdict_sentence(result),
                    .alert_kinds = requirement_alert_kinds(),
                    .notes = verify_notes(result),
                    .text = [found, verbose](TextStyle style) { return to_text(*found, verbose || style.verbose); },
                    .json = [found] { return to_json(*found); },
                    .drawing = [found] { return drawing_of(found); }};
  for (const RequirementResult& requirement : result.requirements) {
    std::vector<std::string> details = detail_lines(result, requirement);
    if (requirement.status() != Status::kPass) details.insert(details.begin(), "requirement: " + requirement.text);
    document.checks.push_back({requirement.name,
                               requirement.status(),
                               verdict_reason(result, requirement),
                               {result.specification, requirement.line},
                               {},
                               std::string(verdict_name(requirement.verdict)),
                               details});
    // A proof of less than was asked for is worth a note.
    if (requirement.status() == Status::kPass && !requirement.ranges_from_trace.empty())
      document.remarks.push_back(
          {"note", false, lines_of(document.checks.back()).front(), requirement.name, document.checks.back().place});
  }
  const auto add = [&](const std::string& line) { document.tables.push_back({line}); };
  add(fmt::format("Requirements of {}{}{}", result.specification,
                  result.binding() != nullptr ? ", for " + result.binding()->policy : "",
                  result.trace_name ? ", on " + *result.trace_name : ""));
  if (result.scope) add("Inputs: " + abridge(parse_observation(result.scope->inputs, {}).expressions));
  if (const Box* box = common_box(result); box != nullptr && result.scope)
    add("Box: " + ranges_text(result.states, *box, false));
  if (result.loop_scope) add("Start: " + print(result.loop_scope->start));
  if (result.binding() != nullptr) document.warnings = result.binding()->warnings();
  return document;
}

std::string to_vnncomp(const VerifyResult& result, const VnnLibProperty& property) {
  const RequirementResult& requirement = result.requirements.at(0);
  if (requirement.verdict == RequirementVerdict::kUnknown)
    return requirement.stop == Stop::kTimeout ? "timeout\n" : "unknown\n";
  if (!requirement.witness) return "unsat\n";
  std::vector<double> inputs;
  for (const std::string& name : result.states) inputs.push_back(requirement.witness->state.at(name).to_double());
  std::vector<std::string> lines;
  const auto add = [&](char letter, const std::vector<VnnLibTensor>& tensors, std::span<const double> values) {
    for (std::size_t i = 0; tensors.empty() && i < values.size(); ++i)
      lines.push_back(fmt::format("({}_{} {})", letter, i, values[i]));
    for (const VnnLibTensor& tensor : tensors) {
      lines.push_back(fmt::format("{} {} [{}]\n{}", tensor.name, tensor.type, fmt::join(tensor.shape, ","),
                                  fmt::join(values.first(tensor.size), "\n")));
      values = values.subspan(tensor.size);
    }
  };
  add('X', property.input_tensors, inputs);
  add('Y', property.output_tensors, requirement.all_outputs);
  return property.input_tensors.empty() ? "sat\n(" + join(lines, "\n ") + ")\n" : "sat\n" + join(lines, "\n") + "\n";
}

}  // namespace lpcheck
