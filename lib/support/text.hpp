#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lpcheck {

struct CodePoint {
  char32_t value;
  std::size_t bytes;
};

/// The first character of UTF-8 text; nothing if the text is empty or starts with a malformed sequence.
std::optional<CodePoint> first_code_point(std::string_view text);
void append_utf8(std::string& text, char32_t code_point);
bool is_utf8(std::string_view text);
/// Includes the non-breaking and zero-width spaces that arrive with pasted text.
bool is_space(char32_t code_point);
/// Terminal columns taken by the text: two for a wide character such as a CJK ideograph, none for a combining mark.
std::size_t display_width(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
/// Items separated by commas, each trimmed. Empty items are kept, so empty text is one empty item.
std::vector<std::string> split_list(std::string_view text);
/// Lines may end as on any system. A byte-order mark before the first is left out.
std::vector<std::string_view> split_lines(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// At most `most` names, then "... (N more)".
std::string abridge(std::span<const std::string> names, std::size_t most = 12);

/// Double-quoted with JSON's escapes. The result has no control character or line break.
std::string quote(std::string_view text);
/// Text that is safe on a terminal: control characters and malformed bytes are escaped, the rest is kept.
std::string printable(std::string_view text);
/// As printable(), but tabs and the ends of lines stay. A carriage return alone would overwrite a terminal's line.
std::string printable_lines(std::string_view text);

/// "; did you mean X?" for the candidate nearest to `name`, or "" when there are no candidates.
std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// In single quotes if a shell would need them, so that it can be pasted.
std::string shell_word(const std::string& text);
/// The names as a list that split_list() gives back as they are.
std::string literal_list(std::vector<std::string> names);

/// 1234567 as "1,234,567".
std::string with_commas(std::uint64_t count);
/// "1 rule", "2 rules".
std::string counted(std::uint64_t count, std::string_view noun);

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

}  // namespace lpcheck
