#pragma once

#include <optional>
#include <span>
#include <string>

#include "lib/logic/box.hpp"

namespace lpcheck {

/// The exact share of a box's volume that satisfies the formula. A variable that the box fixes to one value does
/// not count as a dimension. Nothing if one of `variables` is unbounded, or if the region is too intricate: the
/// work grows with the factorial of the number of variables that linear atoms tie together. Nothing, too, once the
/// deadline has passed.
std::optional<Rational> volume_share(const Formula& formula, const Box& domain, std::span<const std::string> variables,
                                     const Deadline& deadline = Deadline::never());

}  // namespace lpcheck
