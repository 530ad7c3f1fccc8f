#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "solver/programs/reduce.hpp"

namespace lpcheck {

std::string to_text(const ReduceResult& result);
Json to_json(const ReduceResult& result);

}  // namespace lpcheck
