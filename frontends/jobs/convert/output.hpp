#pragma once

#include <string>

#include "frontends/jobs/convert/convert.hpp"

namespace lpcheck {

std::string to_text(const ConvertResult& result);
std::string json_text(const ConvertResult& result);

}  // namespace lpcheck
