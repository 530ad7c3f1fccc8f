#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "grammar/syntax.hpp"

/// Vectors are only a way of writing. This takes them apart, so that whatever comes after it deals with numbers alone.
namespace lpcheck::syntax {

/// The expression of each element. A number is a vector of one, which goes with a vector of any size.
using Elements = std::vector<Tokens>;

/// Gives the elements of a term, whose last token tells its kind: a name, a glob, a member (`noisy.a`), or a call that
/// is no function of numbers (`sensor("gyro")`). It gets the term as it was written, and may throw a Fault.
using Lookup = std::function<Elements(std::span<const Token> term)>;

/// Arithmetic, functions and comparisons apply to each element. Rules, as in `z0[1]`, are left as they are.
Elements elements_of(std::span<const Token> expression, const Lookup& lookup);
/// A formula without vectors. A comparison of vectors holds where it does for each element.
Tokens scalar_formula(std::span<const Token> tokens, const Lookup& lookup);

/// What the last token applies to, in order.
std::vector<std::span<const Token>> operands_of(std::span<const Token> expression);
/// The positions that a subscript picks among `size` elements, from the first up to the second. As in Python, negative
/// ones count from the end; but one that is out of range is a Fault.
std::pair<std::size_t, std::size_t> picked_by(const Token& subscript, std::size_t size);
/// In a glob, `*` stands for any text.
bool matches_glob(std::string_view glob, std::string_view text);

}  // namespace lpcheck::syntax
