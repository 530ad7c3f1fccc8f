#include "frontends/render/escaping.hpp"

#include <algorithm>

#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// As printable(), but tabs and the ends of lines stay. A carriage return alone would overwrite a terminal's line.
std::string printable_lines(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    std::size_t end = std::min(text.find_first_of("\t\n"), text.size());
    const std::size_t next = std::min(end + 1, text.size());
    if (end > 0 && text.substr(end - 1, 2) == "\r\n") --end;
    shown.append(printable(text.substr(0, end))).append(text.substr(end, next - end));
    text.remove_prefix(next);
  }
  return shown;
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*_[]|~$#@!").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '&' || c == '<' || c == '>' ? escape_markup({&c, 1}) : std::string(1, c);
  }
  return escaped;
}

std::string escape_json_controls(std::string_view json) { return printable_lines(json); }

}  // namespace lpcheck
