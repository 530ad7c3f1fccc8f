#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "frontends/formats/traces/records.hpp"

/// The fast way through a block without quotes: first find every field, then convert the wanted ones.
namespace lpcheck::csv_scan {

struct FieldIndex {
  /// The offset at which each field starts, and one more for the end of the block.
  std::unique_ptr<std::uint32_t[]> starts;  // NOLINT(modernize-avoid-c-arrays): left uninitialised
  /// For each line, the position in `starts` of its first field, and one more for the end of the block.
  std::vector<std::uint32_t> lines;
};

FieldIndex index_fields(const TextBlock& block, char separator);

/// Consecutive lines of a block, which all have `width` fields.
struct Lines {
  const char* text;
  /// The entries of a FieldIndex, from the first line's first.
  const std::uint32_t* starts;
  std::size_t count;
  std::size_t width;
  char separator;
  char decimal_mark;

  [[nodiscard]] std::string_view field(std::size_t line, std::size_t column) const {
    const std::uint32_t* entry = starts + line * width + column;
    return {text + entry[0], entry[1] - entry[0] - 1};
  }
};

struct WantedColumn {
  std::size_t field;
  double* values;  ///< with room for every line
};

/// Converts lines up to the first with a wanted field that is not a plain finite number, and counts them.
std::size_t read_numbers(const Lines& lines, std::span<const WantedColumn> wanted);

}  // namespace lpcheck::csv_scan
