#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/document.hpp"
#include "frontends/report/escaping.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string xml_lines(std::vector<std::string> lines) {
  for (std::string& line : lines) line = escape_markup(line);
  return join(lines, "\n");
}

}  // namespace

std::string to_junit(const Document& document) {
  const std::vector<Check> checks = document.all_checks();
  const std::string text = to_text(document, {.verbose = true});
  const std::string name = escape_markup(document.subject);
  const std::string counts = fmt::format(R"(tests="{}" failures="{}" errors="{}")", checks.size(),
                                         std::ranges::count(checks, Status::kFail, &Check::status),
                                         std::ranges::count(checks, Status::kUndecided, &Check::status));
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lpcheck\" {0}>\n  <testsuite name=\"{1}\" {0} "
      "skipped=\"0\">\n",
      counts, name);
  for (const Check& check : checks) {
    const std::vector<std::string> lines = lines_of(check);
    xml += fmt::format(R"(    <testcase name="{0}" classname="{1}">)", escape_markup(check.name), name);
    if (check.status != Status::kPass) {
      xml += fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                         check.status == Status::kFail ? "failure" : "error", escape_markup(check.name),
                         lines.empty() ? "undecided" : escape_markup(lines.front()), xml_lines(lines));
    } else if (!lines.empty()) {
      xml += "<system-out>" + xml_lines(lines) + "</system-out>";
    }
    xml += "</testcase>\n";
  }
  return xml + "    <system-out>" + xml_lines(split(text, '\n')) + "</system-out>\n  </testsuite>\n</testsuites>\n";
}

}  // namespace lpcheck
