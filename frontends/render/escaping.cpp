#include "frontends/render/escaping.hpp"

#include <algorithm>

#include "frontends/formats/traces/fields.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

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

void append_csv_cell(std::string& line, std::string_view text) {
  std::string shown;
  if (!is_plain_ascii(text)) text = shown = printable_lines(text);
  const bool runs = !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos &&
                    read_field(text, {}).kind == ParsedField::Kind::kText;
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
  };
  const bool quoted = text.starts_with('#') || std::ranges::any_of(text, is_special);
  if (quoted) line += '"';
  if (runs) line += '\'';
  for (std::size_t end = text.find('"'); end != std::string_view::npos; end = text.find('"')) {
    line.append(text.substr(0, end)).append("\"\"");
    text.remove_prefix(end + 1);
  }
  line += text;
  if (quoted) line += '"';
}

std::string csv_line(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    append_csv_cell(line, cell);
  }
  return line + '\n';
}

}  // namespace lpcheck
