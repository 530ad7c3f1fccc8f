#pragma once

#include <string>

#include "frontends/report/json_values.hpp"
#include "solver/check/summary.hpp"

namespace lpcheck {

/// As "0.132 ±0.021".
std::string spread_text(const Spread& spread, int places);
Json spread_json(const Spread& values);
Json summary_json(const Summary& measures);

}  // namespace lpcheck
