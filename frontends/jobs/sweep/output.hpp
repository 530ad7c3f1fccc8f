#pragma once

#include <string>

#include "frontends/jobs/sweep/sweep.hpp"

namespace lpcheck {

std::string to_text(const SweepResult& result);
std::string json_text(const SweepResult& result);

}  // namespace lpcheck
