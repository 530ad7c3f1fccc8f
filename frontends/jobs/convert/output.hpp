#pragma once

#include <string>

#include "frontends/jobs/convert/convert.hpp"
#include "frontends/render/json.hpp"

namespace lpcheck {

std::string to_text(const ConvertResult& result);
Json to_json(const ConvertResult& result);

}  // namespace lpcheck
