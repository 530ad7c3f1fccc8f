#pragma once

#include <optional>
#include <string>

namespace lpcheck {

/// A dash for an undefined value.
std::string decimals(std::optional<double> value, int places = 4);

/// A share as a percentage that is never shown as 0% or 100% unless it is.
std::string percent(std::optional<double> share);

/// As a percentage that is never more than is proved.
std::string share_at_least(double share);

}  // namespace lpcheck
