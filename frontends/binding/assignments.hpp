#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lib/logic/formula.hpp"

namespace lpcheck {

/// Reads `name=number,name=number`. Each name must be among `known`, and come once. `option` names the text in errors.
Point parse_assignments(std::string_view text, std::span<const std::string> known, std::string_view option);

}  // namespace lpcheck
