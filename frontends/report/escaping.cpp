#include "frontends/report/escaping.hpp"

#include "lib/support/text.hpp"

namespace lpcheck {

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
