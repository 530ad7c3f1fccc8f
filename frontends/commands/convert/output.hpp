#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/convert.hpp"

namespace lpcheck {

std::string to_text(const ConvertResult& result);
Json to_json(const ConvertResult& result);

}  // namespace lpcheck
