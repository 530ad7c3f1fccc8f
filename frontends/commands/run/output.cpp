#include "frontends/commands/run/output.hpp"

#include <fmt/core.h>

#include "frontends/report/binding.hpp"
#include "frontends/report/check/output.hpp"
#include "frontends/report/extraction.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

struct Part {
  std::string title;
  /// Says what the verdict is about, where its own words do not.
  std::string prefix;
  Document document;
};

std::vector<Part> titled(const std::shared_ptr<const PipelineResult>& found, const RunParts& parts) {
  std::vector<Part> all;
  if (parts.accepted) all.push_back({"Against the accepted policy", "", *parts.accepted});
  all.push_back({"Rules", "rules: ", parts.rules});
  all.back().document.text = [found](TextStyle style) { return to_text(found->report.check, style); };
  if (parts.requirements) all.push_back({"Requirements", "", *parts.requirements});
  return all;
}

/// The parts that decide the whole have their verdicts in its first line, and the others in their headings.
std::string parts_text(const std::vector<Part>& parts, Status whole, TextStyle style) {
  std::string text;
  for (const Part& part : parts) {
    const Document& own = part.document;
    const std::string body = own.text(style);
    if (own.status != whole)
      text += fmt::format("\n{} ({}): {}\n{}", part.title, status_name(own.status), own.verdict, body);
    else if (!body.empty())
      text += fmt::format("\n{}\n{}", part.title, body);
  }
  return text;
}

}  // namespace

Document run_document(const std::shared_ptr<const PipelineResult>& found, const RunParts& parts,
                      const std::string& wrote) {
  Document whole = parts.rules;
  if (found->fitted) whole.include({.status = Status::kPass, .warnings = found->fitted->warnings});
  const std::string binding = binding_text(found->report.binding.value());
  if (!parts.accepted && !parts.requirements) {
    whole.text = [found, binding, wrote](TextStyle style) {
      // A calibrated program's fit has little to add to its check.
      const bool shows_fit = found->fitted && !(found->is_from_log && found->fitted->calibration);
      return fmt::format("\n{}{}\n{}{}", shows_fit ? to_text(*found->fitted) + '\n' : "",
                         to_text(found->report.check, style), binding, wrote);
    };
    return whole;
  }
  if (parts.accepted) whole.include(*parts.accepted);
  if (parts.requirements) whole.include(*parts.requirements);
  const std::vector<Part> all = titled(found, parts);
  std::vector<std::string> decisive;
  for (const Part& part : all) {
    if (part.document.status == whole.status) decisive.push_back(part.prefix + part.document.verdict);
  }
  whole.verdict = join(decisive, "; ");
  // A user may call a requirement as a gate is called.
  for (Check& check : whole.checks) {
    if (!check.verdict.empty()) check.name = "require " + check.name;
  }
  whole.text = [all, status = whole.status, binding, wrote](TextStyle style) {
    const std::string text = parts_text(all, status, style);
    // The requirements end with the binding, which is another one only for a simulated robot.
    return text + (text.find(binding) == std::string::npos ? '\n' + binding : "") + wrote;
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
