#pragma once

#include <span>
#include <string>
#include <string_view>

/// Each keeps a user's text from being read as markup, or as a spreadsheet's formula.
namespace lpcheck {

/// For HTML and XML, in content and in attributes.
std::string escape_markup(std::string_view text);
std::string escape_markdown(std::string_view text);
/// Text that a spreadsheet would run, such as `=1+1`, gets an apostrophe in front. Numbers stay as they are.
void append_csv_cell(std::string& line, std::string_view text);
std::string csv_line(std::span<const std::string> cells);

}  // namespace lpcheck
