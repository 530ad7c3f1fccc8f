#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The smallest pieces of the `.lp` language. Each matcher gives the length of its lexeme at the start of `text`.
namespace lpcheck::lexemes {

using Length = std::optional<std::size_t>;
using Matcher = Length (*)(std::string_view text, std::string_view spellings);

inline constexpr std::string_view kSigns = "- − – +";
inline constexpr std::string_view kComparisons = "<= >= == != < > ≤ ≥ ≠";

/// The first of the space-separated spellings that matches. A word must end where the spelling does.
Length one_of(std::string_view text, std::string_view spellings);
Length integer(std::string_view text, std::string_view /*unused*/ = {});
Length number(std::string_view text, std::string_view /*unused*/ = {});
Length infinity(std::string_view text, std::string_view /*unused*/ = {});
Length string(std::string_view text, std::string_view /*unused*/ = {});
/// An identifier that is not reserved, or a string.
Length name(std::string_view text, std::string_view /*unused*/ = {});
/// Any identifier, or a string.
Length any_name(std::string_view text, std::string_view /*unused*/ = {});
/// A dot and the identifier after it.
Length member(std::string_view text, std::string_view /*unused*/ = {});
/// `[2]`, `[-1]`, `[0:2]` or `[7:]`.
Length subscript(std::string_view text, std::string_view /*unused*/ = {});
/// A whole element of a vector that has a `*` where no product could: at an end, or between underscores.
Length glob(std::string_view text, std::string_view /*unused*/ = {});
/// A lookahead: it consumes nothing, and succeeds where a label and a colon follow.
Length before_label(std::string_view text, std::string_view /*unused*/ = {});
Length comment(std::string_view text, std::string_view /*unused*/ = {});
Length end(std::string_view text, std::string_view /*unused*/ = {});

/// Whether what ends just before `text` must be a number, since it is then compared or calculated with.
bool continues_arithmetic(std::string_view text);
std::size_t spaces(std::string_view text);
/// The value of a double-quoted string that starts at `offset` in its line.
std::string unescape(const std::string& quoted, std::size_t offset);
/// "expected X, found Y" for the start of `rest`, with a hint where the slip is a common one.
std::string unexpected(std::string_view expected, std::string_view before, std::string_view rest);

}  // namespace lpcheck::lexemes
