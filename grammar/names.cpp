#include "grammar/names.hpp"

#include <algorithm>
#include <array>

#include "lib/support/text.hpp"

namespace lpcheck {

bool is_name_character(char32_t c) {
  if (c < 0x80) return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  const bool latin_sign = (c < 0xC0 && c != 0xB5) || c == 0xD7 || c == 0xF7;
  const bool punctuation = (c >= 0x2000 && c <= 0x206F && c != 0x2032) || (c >= 0x3000 && c <= 0x3020);
  const bool mathematical = c >= 0x2190 && c <= 0x2BFF && c != 0x2202 && c != 0x2206;
  const bool full_width_sign = (c >= 0xFE50 && c <= 0xFF20) || c >= 0xFFF0;
  return !latin_sign && !punctuation && !mathematical && (!full_width_sign || c > 0xFFFF);
}

std::size_t identifier_length(std::string_view text) {
  if (!text.empty() && text.front() >= '0' && text.front() <= '9') return 0;
  std::size_t length = 0;
  while (const auto point = first_code_point(text.substr(length))) {
    if (!is_name_character(point->value)) break;
    length += point->bytes;
  }
  return length;
}

bool is_reserved(std::string_view word) {
  static constexpr std::array<std::string_view, 7> kWords{"not", "and", "or", "true", "false", "None", "conflict"};
  if (std::ranges::find(kWords, word) != kWords.end()) return true;
  const std::string lower = lower_case(word);
  return lower == "inf" || lower == "infinity" || lower == "nan";
}

std::string print_name(std::string_view name) {
  static constexpr std::array<std::string_view, 7> kStatementWords{"format", "state", "assume", "neuron",
                                                                   "when",   "meta",  "in"};
  const bool bare = !name.empty() && identifier_length(name) == name.size() && !is_reserved(name) &&
                    std::ranges::find(kStatementWords, name) == kStatementWords.end();
  return bare ? std::string(name) : quote(name);
}

std::string printable_comment(std::string_view comment) {
  std::vector<std::string> parts = split(comment, '\t');
  for (std::string& part : parts) part = printable(part);
  return join(parts, "\t");
}

std::string print_label(std::string_view label) {
  const bool integer = !label.empty() && label.find_first_not_of("0123456789") == std::string_view::npos &&
                       (label.size() == 1 || label.front() != '0');
  return integer ? std::string(label) : print_name(label);
}

}  // namespace lpcheck
