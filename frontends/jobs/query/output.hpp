#pragma once

#include <string>

#include "frontends/jobs/query/query.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const QueryResult& result);
Json to_json(const QueryResult& result);

}  // namespace lpcheck
