#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lpcheck {

/// Control characters other than tabs and line breaks are spelt out, as `\u001b`.
/// Text that a spreadsheet would run, such as `=1+1`, gets an apostrophe in front. Numbers stay as they are.
void append_csv_cell(std::string& line, std::string_view text);

std::string csv_line(std::span<const std::string> cells);

}  // namespace lpcheck
