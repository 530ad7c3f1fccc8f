#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/trace/table.hpp"

namespace lpcheck {

/// What a file is known to use as its decimal mark. It matters only for fields such as `1,234` or `1.234`.
struct DecimalMark {
  char mark = '.';
  /// The user named the mark, so the other one groups thousands. Otherwise such a field is refused as ambiguous.
  bool stated = false;
};

struct ParsedField {
  enum class Kind : std::uint8_t { kNumber, kMissing, kText, kAmbiguous, kOutOfRange };
  Kind kind = Kind::kText;
  double value = 0;
  /// The decimal mark that the field itself proves to be in use, or 0.
  char evident_mark = 0;
};

/// Reads a trimmed field as people and spreadsheets write numbers: either decimal mark, grouped thousands, a plus or
/// a Unicode minus, true and false. NaN, NA, null, an infinity and an empty field are missing.
ParsedField read_field(std::string_view text, DecimalMark decimal);

/// A column of strings, in a format that is not text, is read as it would be in a CSV file. So an empty one is missing,
/// and a word is an InputError unless the selection tolerates it.
std::vector<double> numbers_in_strings(const std::vector<std::string>& strings, const Table& table, std::size_t column,
                                       const Selection& selection);

/// Why a field that is neither a number nor missing cannot be used.
std::string field_complaint(const ParsedField& parsed, std::string_view column, std::string_view text);

}  // namespace lpcheck
