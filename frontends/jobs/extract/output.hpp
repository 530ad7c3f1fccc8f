#pragma once

#include <string>

#include "frontends/jobs/extract/extract.hpp"

namespace lpcheck {

std::string to_text(const ExtractResult& result);
std::string json_text(const ExtractResult& result);

}  // namespace lpcheck
