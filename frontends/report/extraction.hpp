#pragma once

#include <string>

#include "frontends/report/json.hpp"
#include "frontends/workflows/extract.hpp"

namespace lpcheck {

/// Unless `verbose`, a wide layer or a calibrated program is summarised.
std::string to_text(const ExtractResult& result, bool verbose = false);
Json to_json(const ExtractResult& result);

}  // namespace lpcheck
