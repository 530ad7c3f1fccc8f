#pragma once

#include <string>

#include "frontends/jobs/query/query.hpp"

namespace lpcheck {

std::string to_text(const QueryResult& result);
std::string json_text(const QueryResult& result);

}  // namespace lpcheck
