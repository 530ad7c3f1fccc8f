#include <fmt/format.h>

#include <algorithm>

#include "frontends/render/ci_formats.hpp"
#include "frontends/render/escaping.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string xml_lines(std::vector<std::string> lines) {
  for (std::string& line : lines) line = escape_markup(line);
  return join(lines, "\n");
}

}  // namespace

std::string junit_report(const std::string& suite, const std::vector<Outcome>& outcomes, const std::string& text) {
  const std::string name = escape_markup(suite);
  const std::string counts = fmt::format(R"(tests="{}" failures="{}" errors="{}")", outcomes.size(),
                                         std::ranges::count(outcomes, Status::kFail, &Outcome::status),
                                         std::ranges::count(outcomes, Status::kUndecided, &Outcome::status));
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lpcheck\" {0}>\n  <testsuite name=\"{1}\" {0} "
      "skipped=\"0\">\n",
      counts, name);
  for (const Outcome& outcome : outcomes) {
    xml += fmt::format(R"(    <testcase name="{0}" classname="{1}">)", escape_markup(outcome.name), name);
    if (outcome.status != Status::kPass) {
      xml += fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                         outcome.status == Status::kFail ? "failure" : "error", escape_markup(outcome.name),
                         outcome.details.empty() ? "undecided" : escape_markup(outcome.details.front()),
                         xml_lines(outcome.details));
    } else if (!outcome.details.empty()) {
      xml += "<system-out>" + xml_lines(outcome.details) + "</system-out>";
    }
    xml += "</testcase>\n";
  }
  return xml + "    <system-out>" + xml_lines(split(text, '\n')) + "</system-out>\n  </testsuite>\n</testsuites>\n";
}

}  // namespace lpcheck
