#pragma once

#include <string>

#include "frontends/jobs/sweep/sweep.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const SweepResult& result);
Json to_json(const SweepResult& result);

}  // namespace lpcheck
