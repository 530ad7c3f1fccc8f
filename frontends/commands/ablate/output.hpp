#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/ablate.hpp"
#include "lib/effects/action_effects.hpp"

namespace lpcheck {

std::string to_text(const AblateResult& result, bool verbose);
Json to_json(const AblateResult& result);
std::string to_text(const ActionEffects& found, bool verbose);
Json to_json(const ActionEffects& found);

}  // namespace lpcheck
