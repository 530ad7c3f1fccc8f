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

/// Converts one column of consecutive lines that each have `width` fields. `starts` points at the column's entry for
/// the first line. It stops at the first field that is not a plain finite number, and tells how many it converted.
std::size_t read_numbers(const char* text, const std::uint32_t* starts, std::size_t width, char decimal_mark,
                         std::span<double> out);

}  // namespace lpcheck::csv_scan
