#pragma once

#include <string>

#include "frontends/jobs/reduce/reduce.hpp"

namespace lpcheck {

std::string to_text(const ReduceResult& result);
std::string json_text(const ReduceResult& result);

}  // namespace lpcheck
