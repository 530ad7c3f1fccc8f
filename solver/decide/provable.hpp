#pragma once

#include <functional>
#include <optional>

#include "solver/decide/decide.hpp"

namespace lpcheck {

/// For a claim that rounding keeps from being proved: its conclusion with each limit moved outwards, by about the least
/// that lets it be proved. Nothing if that does not help, as it does not for a choice or for an overflow.
std::optional<Formula> provable_conclusion(const Formula& conclusion,
                                           const std::function<bool(const Formula&, const Deadline&)>& is_proved,
                                           const Deadline& deadline);

}  // namespace lpcheck
