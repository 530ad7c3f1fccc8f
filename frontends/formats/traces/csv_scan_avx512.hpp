#pragma once

#include <cstddef>
#include <cstdint>

#include "frontends/formats/traces/csv_scan.hpp"

/// The two steps of csv_scan.hpp for processors of which has_avx512() holds.
namespace lpcheck::csv_scan::avx512 {

inline constexpr std::size_t kLinesAtOnce = 8;

void index_fields(std::string_view text, char separator, FieldIndex& index);

/// Converts the wanted fields of `kLinesAtOnce` lines, from `first_line` on. It leaves out each field that is not up to
/// 15 digits, marks and signs, and sets that line's bit in the column's entry of `left_out`. Tells whether it did.
bool read_short_numbers(const Lines& lines, std::size_t first_line, std::span<const WantedColumn> wanted,
                        std::span<std::uint8_t> left_out);

}  // namespace lpcheck::csv_scan::avx512
