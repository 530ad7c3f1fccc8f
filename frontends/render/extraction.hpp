#pragma once

#include <string>

#include "frontends/render/json.hpp"
#include "frontends/workflows/extract.hpp"

namespace lpcheck {

/// Unless `verbose`, a wide layer or a calibrated program is summarised.
std::string to_text(const ExtractResult& result, bool verbose = false);
Json to_json(const ExtractResult& result);

}  // namespace lpcheck
