#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/metrics/baseline.hpp"

namespace lpcheck {

/// Reads the JSON that `check --trace` or `metrics` printed.
Baseline load_baseline(const std::string& path);

}  // namespace lpcheck
