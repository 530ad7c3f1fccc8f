#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/formats/traces/fields.hpp"

namespace lpcheck {

/// How a file of delimited text is laid out.
struct CsvLayout {
  char separator = ',';
  DecimalMark decimal;
  std::vector<std::string> columns;
  /// The bytes and lines before the first row: titles, comments and the header.
  std::size_t body_offset = 0;
  std::size_t body_line = 0;
  /// Whether the sample had a row with numbers. If not, a longer sample may give another layout.
  bool saw_numbers = false;
  /// Whether the last line before the first row was taken for units.
  bool has_units = false;
  /// Whether the header is 0, 1, 2, ..., as pandas names the columns of a bare array.
  bool is_numbered = false;
  /// For each field of a row, how many columns its vector fills, or 0 for a single value. Empty without any vector.
  std::vector<std::size_t> vector_lengths;
  /// The lines above the header that are neither blank nor comments.
  std::size_t title_lines = 0;

  [[nodiscard]] std::size_t fields() const { return vector_lengths.empty() ? columns.size() : vector_lengths.size(); }
};

/// Works the layout out from the file's first lines. A file without a header row is an InputError.
CsvLayout detect_layout(std::string_view sample, const std::string& name, std::optional<char> decimal_mark);

}  // namespace lpcheck
