#pragma once

#include <optional>
#include <string>

#include "frontends/inputs/analysis.hpp"

namespace lpcheck {

struct Page {
  Status status;
  std::string title;
  std::string verdict;
  /// JSON, which the script finds in the element `data`.
  std::string data;
  /// Builds the page. It can use what assets/plots.js defines.
  std::string_view script;
  /// Shown in grey in place of the status, where that would mislead.
  std::optional<std::string> badge;
};

/// One self-contained page, which loads nothing from anywhere.
std::string to_html(const Page& page);

}  // namespace lpcheck
