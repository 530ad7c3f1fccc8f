#pragma once

#include "grammar/expression.hpp"

namespace lpcheck::syntax {

/// A linear formula, in which `abs`, `min`, `max` and `clip` may be used too. Each becomes two comparisons, so that
/// `abs(x) <= 1` is `x <= 1 and -x <= 1`. Whatever takes a formula can then take these, and nothing is lost to a
/// relaxation.
Formula to_piecewise_formula(std::span<const Token> tokens, const Scope& scope);

}  // namespace lpcheck::syntax
