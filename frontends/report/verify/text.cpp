#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/binding.hpp"
#include "frontends/report/brief.hpp"
#include "frontends/report/loop_scope.hpp"
#include "frontends/report/scope.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/wording.hpp"
#include "grammar/names.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Where not all fit, those that do not pass come first.
std::string verdict_table(const VerifyResult& result, bool verbose) {
  constexpr std::size_t kMostRows = 16;
  std::vector<const RequirementResult*> shown;
  for (const RequirementResult& requirement : result.requirements) shown.push_back(&requirement);
  if (!verbose && shown.size() > kMostRows) {
    std::ranges::stable_partition(shown, [](const RequirementResult* each) { return each->status() != Status::kPass; });
    shown.resize(kMostRows);
  }
  TextTable table("lll");
  for (const RequirementResult* each : shown)
    table.add({std::string(verdict_name(each->verdict)), print_label(each->name), verdict_reason(result, *each)});
  return table.text() + more_line(result.requirements.size() - shown.size());
}

std::string details_text(const VerifyResult& result, bool verbose) {
  constexpr std::size_t kMostDetailed = 3;
  constexpr std::size_t kLongestText = 160;
  std::string text;
  std::size_t detailed = 0;
  for (const RequirementResult& requirement : result.requirements) {
    if (requirement.stop == Stop::kOpenAssumption) continue;
    if (!verbose && (requirement.status() == Status::kPass || ++detailed > kMostDetailed)) continue;
    TextTable table("ll");
    for (const auto& [label, line] : requirement_details(result, requirement, verbose)) table.add({label, line});
    text +=
        fmt::format("\n{}:{}: {}{}\n{}", result.specification, requirement.line, print_label(requirement.name),
                    verbose || requirement.text.size() <= kLongestText ? ": " + requirement.text : "", table.text());
  }
  if (detailed > kMostDetailed)
    text += fmt::format("\n--verbose has the details of {} more.\n", detailed - kMostDetailed);
  return text;
}

}  // namespace

std::string subject_text(const VerifyResult& result, bool verbose) {
  TextTable table("ll");
  if (result.binding() != nullptr) add_binding_rows(table, *result.binding());
  if (result.loop_scope) add_loop_rows(table, *result.loop_scope);
  if (result.scope) {
    const Box* box = common_box(result);
    const auto has_box = [](const RequirementResult& each) { return !each.loop && !each.near; };
    if (std::ranges::any_of(result.requirements, has_box)) {
      table.add({"box", box != nullptr ? ranges_text(result.states, *box, verbose)
                                       : "each requirement has its own, from its premise; --verbose lists them"});
    }
    if (result.scope->memory) add_memory_rows(table, *result.scope->memory);
    if (result.scope->reproduction) add_reproduction_rows(table, *result.scope->reproduction);
  }
  if (result.trace_name)
    table.add({"steps", fmt::format("{} in {}", with_commas(result.scan.steps), *result.trace_name)});
  return table.text();
}

std::string to_text(const VerifyResult& result, bool verbose) {
  return fmt::format("{}{}\n{}", verdict_table(result, verbose), details_text(result, verbose),
                     subject_text(result, verbose));
}

}  // namespace lpcheck
