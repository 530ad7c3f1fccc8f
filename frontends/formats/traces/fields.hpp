#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lpcheck {

/// What a file is known to use as its decimal mark. It matters only for cells such as `1,234` or `1.234`.
struct DecimalMark {
  char mark = '.';
  /// The user named the mark, so the other one groups thousands. Otherwise such a cell is refused as ambiguous.
  bool stated = false;
};

struct ParsedCell {
  enum class Kind : std::uint8_t { kNumber, kMissing, kText, kAmbiguous, kOutOfRange };
  Kind kind = Kind::kText;
  double value = 0;
  /// The decimal mark that the cell itself proves to be in use, or 0.
  char evident_mark = 0;
};

/// Reads a trimmed cell as people and spreadsheets write numbers: either decimal mark, grouped thousands, a plus or
/// a Unicode minus, true and false. NaN, NA, null, an infinity and an empty cell are missing.
ParsedCell read_cell(std::string_view text, DecimalMark decimal);

/// Why a cell that is neither a number nor missing cannot be used.
std::string cell_complaint(const ParsedCell& cell, std::string_view column, std::string_view text);

}  // namespace lpcheck
