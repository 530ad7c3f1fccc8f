#pragma once

#include <string>

#include "frontends/jobs/diff/diff.hpp"

namespace lpcheck {

std::string to_text(const DiffResult& result);
std::string json_text(const DiffResult& result);

}  // namespace lpcheck
