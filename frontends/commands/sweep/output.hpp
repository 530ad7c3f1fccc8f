#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/sweep.hpp"

namespace lpcheck {

std::string to_text(const SweepResult& result);
Json to_json(const SweepResult& result);

}  // namespace lpcheck
