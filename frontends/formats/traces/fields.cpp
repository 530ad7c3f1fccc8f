#include "frontends/formats/traces/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "lib/support/error.hpp"
#include "lib/support/limits.hpp"
#include "lib/support/text.hpp"
#include "lib/trace/table.hpp"

namespace lpcheck {
namespace {

using FieldKind = ParsedField::Kind;

/// ASCII signs, lower case, and `'` for every kind of space or apostrophe between digits.
std::string plain_spelling(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; })) return lower_case(text);
  std::string plain;
  while (const auto point = first_code_point(text)) {
    const char32_t c = point->value;
    if (c == U'−' || c == U'–') {
      plain += '-';
    } else {
      plain += is_space(c) || c == U'’' ? "'" : text.substr(0, point->bytes);
    }
    text.remove_prefix(point->bytes);
  }
  return lower_case(plain.append(text));
}

/// Whether digits are grouped by `mark` as thousands are: 1,234 or 12,345,678, but not 0,123 or 1234,567.
bool is_grouped(std::string_view digits, char mark) {
  const std::size_t lead = digits.find(mark);
  if (lead < 1 || lead > 3 || digits.front() == '0' || (digits.size() - lead) % 4 != 0) return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const bool at_mark = i >= lead && (i - lead) % 4 == 0;
    if (at_mark ? digits[i] != mark : digits[i] < '0' || digits[i] > '9') return false;
  }
  return true;
}

/// Rewrites an unsigned number with a point and without grouping. False if it could be read in two ways.
bool settle_marks(std::string& number, DecimalMark decimal, char& evident_mark) {
  const std::size_t last = number.find_last_of(".,'");
  if (last == std::string::npos) return true;
  const char mark = number[last];
  if (is_grouped(number, mark)) {
    const bool single = number.find(mark) == last && mark != '\'';
    if (single && mark != decimal.mark && !decimal.stated) return false;
    if (!single || mark != decimal.mark) {
      std::erase(number, mark);
      return true;
    }
  } else if (mark != '\'') {
    evident_mark = mark;
  }
  if (mark == '\'') return true;
  std::string whole = number.substr(0, last);
  for (const char group : {',', '.', '\''}) {
    if (group != mark && is_grouped(whole, group)) std::erase(whole, group);
  }
  number = whole + '.' + number.substr(last + 1);
  return true;
}

}  // namespace

ParsedField read_field(std::string_view text, DecimalMark decimal) {
  // Those with digits or parentheses are how Microsoft's C library prints a NaN or an infinity.
  static constexpr std::array<std::string_view, 11> kMissing{
      "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nan(ind)", "nan(snan)", "1.#ind", "1.#qnan"};
  if (text.size() > limits::kDigits) return {};
  std::string number = plain_spelling(text);
  if (number == "true" || number == "false") return {FieldKind::kNumber, number == "true" ? 1.0 : 0.0};
  const bool negative = number.starts_with('-');
  if (negative || number.starts_with('+')) number.erase(0, 1);
  if (text.empty() || std::ranges::count(kMissing, number) > 0) {
    return {FieldKind::kMissing, std::numeric_limits<double>::quiet_NaN()};
  }
  if (number == "inf" || number == "infinity" || number == "1.#inf") return {FieldKind::kMissing, kInfiniteValue};
  if (number.find_first_of("0123456789.,") != 0) return {};
  ParsedField parsed{FieldKind::kNumber};
  if (!settle_marks(number, decimal, parsed.evident_mark)) return {FieldKind::kAmbiguous};
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), parsed.value);
  if (end != number.data() + number.size()) return {};
  if (error != std::errc()) return {FieldKind::kOutOfRange};
  if (negative) parsed.value = -parsed.value;
  return parsed;
}

std::vector<double> numbers_in_strings(const std::vector<std::string>& strings, const Table& table, std::size_t column,
                                       const Selection& selection) {
  std::vector<double> numbers;
  for (const std::string& text : strings) {
    const ParsedField field = read_field(trim(text), {});
    if (field.kind == ParsedField::Kind::kNumber) {
      numbers.push_back(field.value);
    } else if (field.kind == ParsedField::Kind::kMissing || selection.tolerates_text) {
      numbers.push_back(field.kind == ParsedField::Kind::kMissing && !is_gap(field.value) ? INFINITY : NAN);
    } else {
      refuse("{}: column {} holds text, such as {}, where numbers are needed", table.name(),
             quote(table.columns()[column]), quote(text));
    }
  }
  return numbers;
}

std::string field_complaint(const ParsedField& parsed, std::string_view column, std::string_view text) {
  constexpr std::size_t kLongestShown = 40;
  const std::string start = fmt::format("column {} holds {}{}", quote(column), quote(text.substr(0, kLongestShown)),
                                        text.size() > kLongestShown ? "..." : "");
  if (parsed.kind == FieldKind::kAmbiguous) {
    return start + ", which could be a decimal or grouped thousands; say which with --decimal point or --decimal comma";
  }
  if (parsed.kind == FieldKind::kOutOfRange) return start + ", which is beyond the range of a double";
  if (text.starts_with('[')) {
    return start + (text.find("...") != std::string_view::npos
                        ? ", a vector that was abridged when it was printed; save it with tolist()"
                        : ", but a column of vectors needs the same count of numbers in every row");
  }
  if (text == column)
    return start + ": the header is repeated; pass joined files one by one, so that their episodes stay apart";
  return start + ", which is not a number";
}

}  // namespace lpcheck
