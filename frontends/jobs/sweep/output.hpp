#pragma once

#include <string>

#include "frontends/render/json.hpp"
#include "frontends/workflows/sweep.hpp"

namespace lpcheck {

std::string to_text(const SweepResult& result);
Json to_json(const SweepResult& result);

}  // namespace lpcheck
