#pragma once

#include <span>
#include <string>
#include <string_view>

/// Each keeps a user's text from being read as markup, a spreadsheet's formula or a terminal's escape code.
namespace lpcheck {

/// For HTML and XML, in content and in attributes.
std::string escape_markup(std::string_view text);
std::string escape_markdown(std::string_view text);
/// JSON may hold DEL, the C1 controls and marks that reorder text as they are. This escapes them, and means the same.
std::string escape_json_controls(std::string_view json);

}  // namespace lpcheck
