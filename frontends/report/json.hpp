#pragma once

#include <nlohmann/json_fwd.hpp>

namespace lpcheck {

/// Declared only, since its header is slow to compile. json_values.hpp has the rest.
using Json = nlohmann::ordered_json;

}  // namespace lpcheck
