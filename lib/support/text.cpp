#include "lib/support/text.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

namespace lpcheck {
namespace {

bool needs_escape(char32_t c) {
  const bool reorders_text = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || reorders_text || c == 0xFFFE || c == 0xFFFF;
}

std::string escaped(std::string_view text, bool escape_quotes) {
  std::string out;
  while (!text.empty()) {
    const auto point = first_code_point(text);
    // A stray byte is most likely Latin-1, whose code points equal its bytes.
    const char32_t c = point ? point->value : static_cast<unsigned char>(text.front());
    if (c == '\n') {
      out += "\\n";
    } else if (c == '\t') {
      out += "\\t";
    } else if (!point || needs_escape(c)) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      if (escape_quotes && (c == '"' || c == '\\')) out += '\\';
      out += text.substr(0, point->bytes);
    }
    text.remove_prefix(point ? point->bytes : 1);
  }
  return out;
}

/// The length of the space that ends the text, or 0. No space takes more than three bytes.
std::size_t final_space_bytes(std::string_view text) {
  for (std::size_t bytes = 1; bytes <= std::min<std::size_t>(text.size(), 3); ++bytes) {
    if (const auto point = first_code_point(text.substr(text.size() - bytes))) {
      return point->bytes == bytes && is_space(point->value) ? bytes : 0;
    }
  }
  return 0;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replace, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<CodePoint> first_code_point(std::string_view text) {
  utf8proc_int32_t value = 0;
  const utf8proc_ssize_t bytes =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &value);
  if (bytes <= 0) return std::nullopt;
  return CodePoint{static_cast<char32_t>(value), static_cast<std::size_t>(bytes)};
}

void append_utf8(std::string& text, char32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t count = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  text.append(bytes.begin(), bytes.begin() + count);
}

bool is_utf8(std::string_view text) {
  while (const auto point = first_code_point(text)) text.remove_prefix(point->bytes);
  return text.empty();
}

bool is_space(char32_t c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\f' || c == 0xA0 || (c >= 0x2000 && c <= 0x200B) ||
         c == 0x202F || c == 0x205F || c == 0x2060 || c == 0x3000 || c == 0xFEFF;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const auto point = first_code_point(text);
    width += point ? static_cast<std::size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(point->value))) : 1;
    text.remove_prefix(point ? point->bytes : 1);
  }
  return width;
}

std::string_view trim(std::string_view text) {
  for (auto point = first_code_point(text); point && is_space(point->value); point = first_code_point(text)) {
    text.remove_prefix(point->bytes);
  }
  while (const std::size_t bytes = final_space_bytes(text)) text.remove_suffix(bytes);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end == std::string_view::npos ? 0 : end + 1);
  }
  return parts;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quoted && text.substr(at).starts_with("\"\"")) {
      items.back() += text[++at];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (c == ',' && !quoted) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  for (std::string& item : items) item = std::string(trim(item));
  return items;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, length));
    text.remove_prefix(std::min(text.size(), length + (text.substr(length).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string out;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += separator;
    out += parts[i];
  }
  return out;
}

std::string abridge(std::span<const std::string> names, std::size_t most) {
  if (names.size() <= most) return printable(join(names, ", "));
  return fmt::format("{}, ... ({} more)", printable(join(names.first(most), ", ")), names.size() - most);
}

std::string quote(std::string_view text) { return '"' + escaped(text, true) + '"'; }

std::string printable(std::string_view text) { return escaped(text, false); }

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

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
  constexpr std::size_t kComparedBytes = 100;
  if (candidates.empty()) return "";
  const std::string wanted = lower_case(name.substr(0, kComparedBytes));
  const auto nearest = std::ranges::min_element(candidates, {}, [&](std::string_view candidate) {
    return edit_distance(wanted, lower_case(candidate.substr(0, kComparedBytes)));
  });
  return fmt::format("; did you mean {}?", quote(*nearest));
}

std::string literal_list(std::vector<std::string> names) {
  for (std::string& name : names) {
    if (name.find_first_of(",\"") != std::string::npos) name = '"' + join(split(name, '"'), "\"\"") + '"';
  }
  return join(names, ",");
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+.,/=:").find(c) != std::string::npos;
  };
  return !text.empty() && std::ranges::all_of(text, is_plain) ? text : '\'' + join(split(text, '\''), "'\\''") + '\'';
}

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace lpcheck
