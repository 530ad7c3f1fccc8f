#include <algorithm>

#include <fmt/core.h>

#include "frontends/report/document.hpp"
#include "frontends/report/escaping.hpp"
#include "frontends/report/layout.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string markdown_row(const std::vector<std::string>& entries) {
  std::string row = "|";
  for (const std::string& entry : entries) row += " " + escape_markdown(entry) + " |";
  return row + '\n';
}

std::string markdown_table(const FigureTable& table) {
  std::string text = table.title.empty() ? "" : '\n' + escape_markdown(table.title) + '\n';
  if (table.rows.empty()) return text;
  text += '\n' + markdown_row(table.header) + markdown_row(std::vector<std::string>(table.header.size(), "---"));
  for (const std::vector<std::string>& row : table.rows) text += markdown_row(row);
  return text;
}

std::string markdown_checks(const std::vector<Check>& checks) {
  FigureTable requirements{"", {"Requirement", "Line", "Verdict", "Detail"}};
  FigureTable others{"", {"Check", "Result", "Detail"}};
  std::string evidence;
  for (const Check& check : checks) {
    if (check.verdict.empty()) {
      const std::vector<std::string> lines = lines_of(check);
      for (const std::string& line : lines.empty() ? std::vector<std::string>{"none found"} : lines)
        others.rows.push_back({check.name, status_badge(check.status, false), line});
      continue;
    }
    requirements.rows.push_back({check.name, std::to_string(check.place.line), check.verdict, check.reason});
    if (check.status == Status::kPass || check.details.empty()) continue;
    evidence += fmt::format("\n### {}\n\n", escape_markdown(check.name));
    for (const std::string& line : check.details) evidence += "- " + escape_markdown(line) + '\n';
  }
  return markdown_table(others) + markdown_table(requirements) + evidence;
}

}  // namespace

std::string to_markdown(const Document& document) {
  std::string text = fmt::format("## lpcheck: {}\n", status_badge(document.status, false));
  if (const std::string headline = document.headline(); !headline.empty())
    text += fmt::format("\nVerdict: {}.\n", escape_markdown(headline));
  text += markdown_checks(document.all_checks());
  for (const FigureTable& table : document.tables) text += markdown_table(table);
  // Indented, it is code, in which nothing of a user's can be taken for markup.
  if (document.tables.empty()) text += "\n    " + join(split(trim(document.text({})), '\n'), "\n    ") + '\n';
  for (const std::string& warning : document.warnings) text += "\n> Warning: " + escape_markdown(warning) + '\n';
  for (const std::string& note : document.notes) text += "\n> Note: " + escape_markdown(note) + '\n';
  return text;
}

}  // namespace lpcheck
