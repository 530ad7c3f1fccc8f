#include <fmt/core.h>

#include "frontends/reports/ci_formats.hpp"
#include "frontends/reports/escaping.hpp"
#include "frontends/reports/layout.hpp"
#include "frontends/reports/phrases.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string markdown_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += " " + escape_markdown(cell) + " |";
  return row + '\n';
}

std::string markdown_header(const std::vector<std::string>& titles) {
  return '\n' + markdown_row(titles) + markdown_row(std::vector<std::string>(titles.size(), "---"));
}

std::string markdown_trace(const Program& program, const Measurement& found) {
  std::string text = "\nTrace " + escape_markdown(trace_heading(found)) + '\n' +
                     markdown_header({"Measure", "Value", "95% interval", "Meaning"});
  for (const MeasureRow& row : measure_rows(found)) {
    if (row.estimate.value)
      text += markdown_row(
          {row.title, decimals(row.estimate.value, row.places), interval_text(row.estimate, row.places), row.meaning});
  }
  if (found.commonest.empty()) return text;
  const ReadableThresholds readable(program);
  text += markdown_header({"Steps", "Commonest conflicts", "Rule that the state breaks"});
  for (const Conflict& conflict : found.commonest) {
    text +=
        markdown_row({with_commas(conflict.tally.steps),
                      conflict.core ? describe(program, *conflict.core, readable) : rule_list(program, conflict.rules),
                      join(culprit_shares(program, conflict), ", ")});
  }
  return text;
}

}  // namespace

std::string to_markdown(const CheckResult& result) {
  std::string text =
      fmt::format("## lpcheck: {}\n\nVerdict: {}.\n\nProgram {}\n", status_badge(result.status, false),
                  escape_markdown(verdict_sentence(result)), escape_markdown(program_heading(result.file)));
  text += markdown_header({"Check", "Result", "Detail"});
  for (const Outcome& outcome : outcomes_of(result)) {
    for (const std::string& detail :
         outcome.details.empty() ? std::vector<std::string>{"none found"} : outcome.details) {
      text += markdown_row({outcome.name, status_badge(outcome.status, false), detail});
    }
  }
  if (result.measurement) text += markdown_trace(result.file.program, *result.measurement);
  for (const std::string& note : result.notes) text += "\n> Note: " + escape_markdown(note) + '\n';
  return text;
}

}  // namespace lpcheck
