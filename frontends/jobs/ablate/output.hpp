#pragma once

#include <string>

#include "frontends/jobs/ablate/ablate.hpp"
#include "frontends/jobs/ablate/action_effects.hpp"

namespace lpcheck {

std::string to_text(const AblateResult& result, bool verbose);
std::string json_text(const AblateResult& result);
std::string to_text(const ActionEffects& found, bool verbose);
std::string json_text(const ActionEffects& found);

}  // namespace lpcheck
