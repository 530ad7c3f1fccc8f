#include "frontends/render/ci_formats.hpp"
#include "frontends/render/escaping.hpp"

namespace lpcheck {

std::string markdown_row(const std::vector<std::string>& entries) {
  std::string row = "|";
  for (const std::string& entry : entries) row += " " + escape_markdown(entry) + " |";
  return row + '\n';
}

std::string markdown_header(const std::vector<std::string>& titles) {
  return '\n' + markdown_row(titles) + markdown_row(std::vector<std::string>(titles.size(), "---"));
}

}  // namespace lpcheck
