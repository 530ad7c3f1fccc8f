#include "frontends/formats/traces/csv_writer.hpp"

#include <algorithm>

#include "frontends/formats/traces/fields.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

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
