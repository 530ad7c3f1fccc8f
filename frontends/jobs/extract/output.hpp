#pragma once

#include <string>

#include "frontends/jobs/extract/extract.hpp"

namespace lpcheck {

/// Unless `verbose`, a wide layer or a calibrated program is summarised.
std::string to_text(const ExtractResult& result, bool verbose = false);
std::string json_text(const ExtractResult& result);

}  // namespace lpcheck
