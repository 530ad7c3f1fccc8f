#pragma once

#include <string>

#include "frontends/jobs/reduce/reduce.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const ReduceResult& result);
Json to_json(const ReduceResult& result);

}  // namespace lpcheck
