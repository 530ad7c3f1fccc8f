#pragma once

#include <string>

#include "frontends/jobs/ablate/ablate.hpp"

namespace lpcheck {

std::string to_text(const AblateResult& result);
std::string json_text(const AblateResult& result);

}  // namespace lpcheck
