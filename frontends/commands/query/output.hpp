#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/query.hpp"

namespace lpcheck {

std::string to_text(const QueryResult& result);
Json to_json(const QueryResult& result);

}  // namespace lpcheck
