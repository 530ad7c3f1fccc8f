#include "grammar/lexemes.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "grammar/names.hpp"
#include "grammar/syntax.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::lexemes {
namespace {

std::size_t digits_from(std::string_view text, std::size_t start) {
  return std::min(text.find_first_not_of("0123456789", start), text.size()) - start;
}

std::string hint(std::string_view before, std::string_view rest) {
  const std::string_view word = rest.substr(0, identifier_length(rest));
  const std::string lower = lower_case(word);
  const bool after_digit = !before.empty() && digits_from(before, before.size() - 1) == 1;
  if (lower == "inf" || lower == "infinity" || lower == "nan") return "formulas compare finite numbers only";
  const bool goes_on = rest.starts_with("=>") || word == "and" || word == "or";
  if ((trim(before).empty() && goes_on) || trim(rest) == "\\") return "a statement must be on one line";
  if (word == "in" && !trim(before).empty()) return "write a range as in -1 <= x <= 1";
  if (rest.starts_with('>') && (before.ends_with('-') || before.ends_with("=="))) return "an implication is written =>";
  if (rest.starts_with('=') && is_one_of(trim(before), {"period", "horizon", "model"})) return "leave the = out";
  if (after_digit && is_one_of(word, {"ms", "Hz"})) return "times are in seconds, without a unit";
  if (is_reserved(word)) return fmt::format("to use it as a name, quote it: {}", quote(word));
  if (is_reserved(lower)) return fmt::format("write it in lower case: {}", lower);
  if (rest.starts_with("=<") || rest.starts_with("=>")) return "write <= or >=";
  if (rest.starts_with('=')) return "equality is written ==";
  if (rest.starts_with('"')) return "the string is not closed";
  if (rest.starts_with("“") || rest.starts_with('\'')) return "names are quoted with straight double quotes";
  if (after_digit && rest.starts_with(',') && digits_from(rest, 1) > 0) return "decimals are written with a point";
  if (after_digit && (!word.empty() || rest.starts_with('('))) return "multiplication is written out with *";
  return "";
}

}  // namespace

Length one_of(std::string_view text, std::string_view spellings) {
  while (!spellings.empty()) {
    const std::string_view spelling = spellings.substr(0, spellings.find(' '));
    spellings.remove_prefix(std::min(spelling.size() + 1, spellings.size()));
    if (!text.starts_with(spelling)) continue;
    if (identifier_length(spelling) == 0 || identifier_length(text) == spelling.size()) return spelling.size();
  }
  return std::nullopt;
}

Length integer(std::string_view text, std::string_view /*unused*/) {
  const std::size_t length = digits_from(text, 0);
  return length > 0 ? Length(length) : std::nullopt;
}

Length number(std::string_view text, std::string_view /*unused*/) {
  std::size_t length = digits_from(text, 0);
  if (text.substr(length).starts_with('.')) length += 1 + digits_from(text, length + 1);
  if (length == 0 || text.substr(0, length) == ".") return std::nullopt;
  if (length + 1 < text.size() && (text[length] == 'e' || text[length] == 'E')) {
    const std::size_t exponent = length + 1 + one_of(text.substr(length + 1), "+ - −").value_or(0);
    if (const std::size_t digits = digits_from(text, exponent); digits > 0) return exponent + digits;
  }
  return length;
}

Length infinity(std::string_view text, std::string_view /*unused*/) {
  std::size_t sign = one_of(text, kSigns).value_or(0);
  sign += spaces(text.substr(sign));
  const Length word = one_of(text.substr(sign), "inf Inf INF infinity Infinity ∞");
  return word ? Length(sign + *word) : std::nullopt;
}

Length string(std::string_view text, std::string_view /*unused*/) {
  if (!text.starts_with('"')) return std::nullopt;
  for (std::size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == '"') return i + 1;
  }
  return std::nullopt;
}

Length name(std::string_view text, std::string_view /*unused*/) {
  return is_reserved(text.substr(0, identifier_length(text))) ? std::nullopt : any_name(text);
}

Length any_name(std::string_view text, std::string_view /*unused*/) {
  const std::size_t length = identifier_length(text);
  return length > 0 ? Length(length) : string(text);
}

Length member(std::string_view text, std::string_view /*unused*/) {
  const std::size_t length = text.starts_with('.') ? identifier_length(text.substr(1)) : 0;
  return length > 0 ? Length(1 + length) : std::nullopt;
}

Length subscript(std::string_view text, std::string_view /*unused*/) {
  if (!text.starts_with('[')) return std::nullopt;
  std::size_t length = 1;
  const auto position = [&] {
    length += spaces(text.substr(length));
    const std::size_t sign = text.substr(length).starts_with('-') ? 1 : 0;
    const std::size_t digits = digits_from(text, length + sign);
    if (digits > 0) length += sign + digits;
    length += spaces(text.substr(length));
    return digits > 0;
  };
  const bool has_first = position();
  const bool is_slice = text.substr(length).starts_with(':');
  if (is_slice) {
    ++length;
    position();
  }
  return (has_first || is_slice) && text.substr(length).starts_with(']') ? Length(length + 1) : std::nullopt;
}

Length glob(std::string_view text, std::string_view /*unused*/) {
  std::size_t length = 0;
  while (const auto point = first_code_point(text.substr(length))) {
    if (point->value != '*' && !is_name_character(point->value)) break;
    length += point->bytes;
  }
  const std::string_view word = text.substr(0, length);
  const bool is_glob = word.starts_with('*') || word.ends_with('*') || word.find("_*_") != std::string_view::npos;
  const std::string_view rest = text.substr(length);
  return is_glob && one_of(rest.substr(spaces(rest)), ", ]") ? Length(length) : std::nullopt;
}

bool continues_arithmetic(std::string_view text) {
  while (const std::size_t skipped = spaces(text) + (text.starts_with(')') ? 1 : 0)) text.remove_prefix(skipped);
  if (text.starts_with('^')) return number(text.substr(1)).has_value();
  return one_of(text, kComparisons) || one_of(text, kSigns) || one_of(text, "* × · /");
}

Length before_label(std::string_view text, std::string_view /*unused*/) {
  const Length label = integer(text) ? integer(text) : any_name(text);
  if (!label) return std::nullopt;
  text.remove_prefix(*label);
  return text.substr(spaces(text)).starts_with(':') ? Length(0) : std::nullopt;
}

Length comment(std::string_view text, std::string_view /*unused*/) {
  return text.starts_with('#') ? Length(trim(text).size()) : std::nullopt;
}

Length end(std::string_view text, std::string_view /*unused*/) { return text.empty() ? Length(0) : std::nullopt; }

std::size_t spaces(std::string_view text) {
  std::size_t length = 0;
  while (const auto point = first_code_point(text.substr(length))) {
    if (!is_space(point->value)) break;
    length += point->bytes;
  }
  return length;
}

std::string unescape(const std::string& quoted, std::size_t offset) {
  const auto value = nlohmann::json::parse(quoted, nullptr, false);
  if (!value.is_string()) {
    throw syntax::Fault(offset,
                        R"(the string has a raw control character or an escape that JSON lacks; write \ as \\)");
  }
  return value.get<std::string>();
}

std::string unexpected(std::string_view expected, std::string_view before, std::string_view rest) {
  constexpr std::size_t kLongestShown = 40;
  if (rest.empty() || rest.starts_with('#')) return fmt::format("expected {}, found the end of the line", expected);
  const auto point = first_code_point(rest);
  const std::size_t length = any_name(rest).value_or(number(rest).value_or(point ? point->bytes : 1));
  const std::string advice = hint(before, rest);
  return fmt::format("expected {}, found {}{}", expected, quote(rest.substr(0, std::min(length, kLongestShown))),
                     advice.empty() ? "" : " (" + advice + ")");
}

}  // namespace lpcheck::lexemes
