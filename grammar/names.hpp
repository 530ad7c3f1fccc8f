#pragma once

#include <string>
#include <string_view>

namespace lpcheck {

/// The newest version of `.lp` and `.lpb` that this build reads.
inline constexpr unsigned kProgramFormat = 2;

/// Whether an identifier may contain the character. Beyond ASCII that is anything but spaces, punctuation and
/// mathematical signs, so that a pasted `x−1` or `2×y` cannot pass for a variable's name.
bool is_name_character(char32_t code_point);
/// The bytes taken by the identifier that `text` starts with; 0 if there is none.
std::size_t identifier_length(std::string_view text);
/// Words that a formula never takes for a variable unless they are quoted.
bool is_reserved(std::string_view word);

/// A name as the language writes it: bare where it can be, otherwise quoted.
std::string print_name(std::string_view name);
/// The same for a rule's label, which may also be an integer.
std::string print_label(std::string_view label);

/// The comment with its control characters spelt out, so that printing a program cannot drive a terminal. Tabs stay.
std::string printable_comment(std::string_view comment);

}  // namespace lpcheck
