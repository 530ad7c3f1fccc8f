#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>

#include "lib/support/assumption.hpp"
#include "lib/support/text.hpp"

/// Lines for the comment that opens a C file.
namespace lpcheck {

/// In quotes. No text may open or close a comment.
inline std::string in_c_comment(std::string_view words) {
  std::string text;
  for (const char letter : quote(words)) text += letter == '*' ? std::string("\\u002a") : std::string(1, letter);
  return text;
}

/// What each element of an array is.
inline std::string c_comment_on(std::string_view array, std::span<const std::string> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i)
    text += fmt::format("     {}[{}] is {}\n", array, i, in_c_comment(names[i]));
  return text;
}

inline std::string c_comment_on_assumptions() {
  std::string text;
  for (const Assumption& open : open_among(AssumptionLog::so_far()))
    text += fmt::format("   It rests on an open assumption: {}\n", in_c_comment(open.message));
  return text;
}

}  // namespace lpcheck
