#pragma once

#include <string>

#include "frontends/jobs/ablate/ablate.hpp"
#include "frontends/jobs/ablate/action_effects.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const AblateResult& result, bool verbose);
Json to_json(const AblateResult& result);
std::string to_text(const ActionEffects& found, bool verbose);
Json to_json(const ActionEffects& found);

}  // namespace lpcheck
