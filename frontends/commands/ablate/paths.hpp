#pragma once

#include <string>

#include "frontends/workflows/ablate.hpp"

namespace lpcheck {

/// An SVG picture with a panel for the intact policy and for each ablation: the route from above, and the path driven
/// on it. The result must have been asked for paths.
std::string paths_svg(const AblateResult& result);

}  // namespace lpcheck
